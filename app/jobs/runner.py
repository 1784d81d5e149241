"""The one run loop, for the command line and the server alike."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from ...calibrators.results import Progress, TrialRecord
from ...calibrators.runtime import Journal, Runtime
from ...calibrators.workers.pool import Lane, Pool, Stopped
from ...datasets.errors import XctuneError
from ..store import Store
from ..store.database import StorageError
from .kinds import KINDS
from .model import State

_WATCH_INTERVAL = 0.2  # seconds


class _StoredJournal(Journal):
    def __init__(self, store: Store, job_id: int, loss: str, listener: Journal) -> None:
        self._jobs, self._id, self._loss, self._listener = store.jobs, job_id, loss, listener
        self.latest: Progress | None = None
        self.notes: list[str] = []

    def progress(self, progress: Progress) -> None:
        self.latest = progress
        self._listener.progress(progress)

    def record(self, trial: TrialRecord) -> None:
        self._jobs.add_trial(self._id, trial, getattr(trial, self._loss))
        self._listener.record(trial)

    def note(self, text: str) -> None:
        self.notes.append(text)
        self._listener.note(text)

    def recorded(self) -> Sequence[TrialRecord]:
        return self._jobs.trials(self._id)


def run_job(
    store: Store, pool: Pool, job_id: int, listener: Journal | None = None, is_lasting: bool = True
) -> BaseModel:
    """Runs a job that the caller has claimed, and stores how it ends.

    Raises what it failed with, or `Stopped` if someone paused, cancelled or deleted it, or the pool closed.
    """
    try:
        job = store.jobs.get(job_id)
        journal = _StoredJournal(store, job_id, job.spec.get("loss", "rmse"), listener or Journal())
        with pool.lane() as lane, _watched(store, job_id, lane, journal):
            result = KINDS[job.kind].run(
                job.spec, Runtime(lane, store.outcomes, journal, store.datasets.load, is_lasting)
            )
        store.jobs.set_notes(job_id, journal.notes)
        if not store.jobs.finish(job_id, result):
            raise Stopped
    except Exception as error:
        known = isinstance(error, XctuneError)
        with contextlib.suppress(StorageError):  # it then stays running with no holder, and is taken up again
            store.jobs.fail(job_id, str(error) if known else f"An unexpected {type(error).__name__}; see the log.")
        raise
    return result


@contextlib.contextmanager
def _watched(store: Store, job_id: int, lane: Lane, journal: _StoredJournal) -> Iterator[None]:
    """Publishes progress, and stops the job once its state is changed, by whichever process."""
    ended = threading.Event()

    def watch() -> None:
        published, notes = None, 0
        while not ended.wait(_WATCH_INTERVAL):
            with contextlib.suppress(StorageError):
                if store.jobs.state(job_id) is not State.RUNNING:
                    lane.close()
                elif (latest := journal.latest) and latest is not published:
                    store.jobs.set_progress(job_id, published := latest)
                if len(journal.notes) > notes:
                    store.jobs.set_notes(job_id, journal.notes[: (notes := len(journal.notes))])

    threading.Thread(target=watch, name=f"watch-{job_id}", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
