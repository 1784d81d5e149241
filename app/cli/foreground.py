"""Running a job in the command's own process."""

import json
import sys
from pathlib import Path

from ...calibrators.spec import JobSpec
from ...calibrators.workers.local import local_pool
from ..home import Home
from ..jobs.kinds import Kind
from .jobs import write_report


def run(
    kind: Kind, spec: JobSpec, workers: int | None, memory: float | None, report: Path | None, as_json: bool
) -> int:
    """Prints the result, and gives the job's id."""
    with local_pool(workers, memory) as pool:  # first, so that the workers load while this process does
        from ..jobs.foreground import run_spec
        from ..store import Store
        from .progress import live_progress

        store = Store(Home.find())
        try:
            with live_progress() as journal:
                job_id, result = run_spec(store, pool, kind, spec, journal)
        except KeyboardInterrupt:
            print("Interrupted. The same command goes on from here.", file=sys.stderr)
            raise
    if report:
        write_report(store.jobs, job_id, report)
    if as_json:
        print(json.dumps({"id": job_id, **result.model_dump(mode="json")}))
    else:
        from .terminal import say, show

        show(result, as_json=False)
        say(f"\nKept as job {job_id}.", "dim")
    return job_id
