"""The service's overhead, scaling and endurance. All of it takes about 15 minutes."""

import harness  # isort: skip - it limits threads before NumPy loads

import contextlib
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from harness import XCTUNE, command, median, row, timed, verdict

TESTS = str(Path(__file__).parents[1] / "tests")  # home of the stand-in engine and the server harness
sys.path.append(TESTS)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), TESTS]))

import stand_in  # noqa: E402
from servers import Server  # noqa: E402

from xctune.app.home import Home  # noqa: E402
from xctune.app.store import Store, schema  # noqa: E402
from xctune.calibrators import calibrate  # noqa: E402
from xctune.calibrators.runtime import Runtime, local_runtime  # noqa: E402

PAIR = {"exchange": "B88", "correlation": "LYP"}
REAL = [*XCTUNE, "serve"]
logging.disable()


@contextlib.contextmanager
def server(line=None, **variables):
    with tempfile.TemporaryDirectory() as home, Server(Path(home), line, subprocess.DEVNULL, **variables) as running:
        yield running


def campaign(running, spec):
    return running.client.wait(running.client.submit(spec).id).result


def rest():
    """Both sides have started their workers before the clock does."""
    warm_up = {**PAIR, "dataset": "dbh24", "basis": "STO-3G", "grid": 0, "budget": 1}
    direct, served = [], []
    for _ in range(7):
        with local_runtime() as runtime:
            calibrate(warm_up, runtime=runtime)
            direct.append(timed(calibrate, PAIR, runtime=runtime))
        with server(REAL) as running:
            campaign(running, warm_up)
            served.append(timed(campaign, running, PAIR))
            again = timed(campaign, running, PAIR)
    direct, served = median(direct).seconds, median(served).seconds
    times = f"Direct call: {direct:.2f} s", f"{served:.2f} s", f"{served / direct - 1:+.0%}"
    row("B88/LYP on `g1` through REST", *times, verdict("+10%", served <= 1.1 * direct))
    calculations = again.result.calculations
    row(
        "The same campaign again",
        "",
        f"{again.seconds:.2f} s, {calculations} SCFs",
        "",
        verdict("no SCF", not calculations),
    )


def scaling():
    line = "calibrate", "--dataset", "g2-97", "--exchange", "B88", "--correlation", "LYP", "--workers"
    one, two = (command(*line, workers).seconds for workers in (1, 2))
    times = f"One worker: {one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x"
    row("B88/LYP on `g2-97`, two workers", *times, verdict("1.8x", one >= 1.8 * two))


def polling():
    with server(REAL) as running:
        job = running.client.submit(dataset="g2-1")

        def poll(_):
            answers = []
            with httpx.Client(base_url=running.http.base_url, headers=running.http.headers, timeout=30) as http:
                for _ in range(600):
                    paths = "/campaigns", f"/campaigns/{job.id}/trials?format=csv", f"/campaigns/{job.id}"
                    answers += [timed(http.get, path) for path in paths]
                    if answers[-1].result.json().get("state") == "done":
                        break
                    time.sleep(0.5)
            return answers

        with ThreadPoolExecutor(50) as threads:
            answers = [answer for answers in threads.map(poll, range(50)) for answer in answers]
    errors = sum(not answer.result.is_success for answer in answers)
    outcome = f"{errors} errors in {len(answers)} requests, median {1000 * median(answers).seconds:.0f} ms"
    row("50 clients polling a campaign", "", outcome, "", verdict("no error", not errors))


def growth():
    with server() as running:
        campaign(running, PAIR)
        database, seconds = Store(Home(running.home)).database, {}
        for size, start in ((100, 2), (10_000, 101)):
            with database.write() as connection:
                for table, column in ((schema.jobs, "id"), (schema.results, "job_id"), (schema.trials, "job_id")):
                    rows = connection.execute(table.select().where(table.c[column] == 1)).mappings().all()
                    copies = [
                        {**each, column: n, "idempotency_key": None} for n in range(start, size + 1) for each in rows
                    ]
                    connection.execute(table.insert(), copies)
            for work, path in (("Listing", "/campaigns?state=done"), ("Reading", "/campaigns/{}")):
                reads = [timed(running.http.get, path.format(random.randint(1, size))) for _ in range(300)]
                assert all(read.result.is_success for read in reads)
                seconds[work, size] = median(reads).seconds
    for work in ("Listing", "Reading"):
        few, many = seconds[work, 100], seconds[work, 10_000]
        times = f"At 100: {1000 * few:.1f} ms", f"{1000 * many:.1f} ms", f"{many / few:.2f}x"
        row(f"{work} at 10,000 campaigns", *times, verdict("2x", many <= 2 * few))


def kills():
    """Half hit the server and half a worker. Each campaign must end with the trials of an undisturbed run."""
    rng, specs = random.Random(0), {}
    with server(STAND_IN_SECONDS=0.01) as running:
        for kill in range(100):
            if running.client.status().running < 2:
                spec = {"dataset": "g2-1", "a0": round(rng.uniform(0, 1), 4), "grid": kill % 10, "seed": kill}
                specs[running.client.submit(spec).id] = spec
            time.sleep(rng.uniform(0.05, 1))
            if kill % 2:
                running.kill()
                running.start()
            else:
                rng.choice(running.process.children()).kill()
        results = {job_id: (running.client.wait(job_id).result, running.client.trials(job_id)) for job_id in specs}
    with stand_in.inline_pool() as pool:
        expected = {job_id: calibrate(spec, runtime=Runtime(pool.lane())).trials for job_id, spec in specs.items()}
    harmed = sum(not result.trials == stored == expected[job_id] for job_id, (result, stored) in results.items())
    row(
        "100 kills at random moments", "", f"{harmed} of {len(specs)} campaigns differ", "", verdict("none", not harmed)
    )


def dispatch():
    """The stand-in engine takes about 0.1 ms a species, and returns orbitals far smaller than real ones."""
    with server() as running:
        campaign(running, PAIR | {"strategy": "paper", "budget": 1})
        run = timed(campaign, running, {"dataset": "g2-97", "strategy": "paper", "budget": 15, "repeats": 8})
    row("Species dispatched and stored", "", f"{run.result.calculations / run.seconds:.0f} a second", "", "")


if __name__ == "__main__":
    harness.main([rest, scaling, polling, growth, kills, dispatch])
