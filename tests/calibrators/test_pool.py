import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from xctune.calibrators.workers.local import local_pool
from xctune.calibrators.workers.pool import ATTEMPTS, Pool, Stopped
from xctune.calibrators.workers.task import Task, WorkerLost
from xctune.datasets.errors import CalculationError


class Scripted:
    """A worker whose task's one argument is a function of the worker."""

    def __init__(self, name):
        self.name = name

    def run(self, task, abandoned):
        return task.args[0](self)

    def close(self):
        pass


def scripted_pool(workers):
    pool = Pool("")
    for name in range(workers):
        pool.add(Scripted(str(name)))
    return pool


def task(action, **details):
    return Task("", (action,), "water", **details)


def outcomes(lane, tasks):
    return [outcome for _, outcome in sorted(each for batch in lane.run(tasks) for each in batch)]


def test_the_dearest_task_starts_first():
    order = []
    with scripted_pool(1) as pool:
        outcomes(pool.lane(), [task(lambda _, cost=cost: order.append(cost), cost=cost) for cost in (1, 3, 2)])
    assert order == [3, 2, 1]


def test_tasks_return_to_the_worker_that_holds_their_data():
    together = threading.Barrier(2)

    def tasks():
        return [task(lambda worker: (together.wait(5), worker.name)[1], affinity=str(n)) for n in range(8)]

    with scripted_pool(2) as pool:
        lane = pool.lane()
        assert outcomes(lane, tasks()) == outcomes(lane, tasks()[::-1])[::-1]


def test_a_lost_task_is_retried_and_then_fails_by_name():
    attempts = []

    def crash(worker):
        attempts.append(worker)
        raise WorkerLost

    with scripted_pool(2) as pool:
        failure, other = outcomes(pool.lane(), [task(crash), task(lambda _: 7)])
    assert len(attempts) == ATTEMPTS and other == 7
    assert isinstance(failure, CalculationError) and "water" in str(failure)


def test_a_small_job_is_not_stuck_behind_a_large_one():
    done, began = [], threading.Event()

    def slow(_):
        began.set()
        time.sleep(0.02)
        done.append("large")

    with scripted_pool(1) as pool, ThreadPoolExecutor() as threads:
        large = threads.submit(outcomes, pool.lane(), [task(slow) for _ in range(40)])
        began.wait()
        with pool.lane() as small:
            for _ in range(10):
                outcomes(small, [task(lambda _: done.append("small"))])
        large.result()
    assert done[:20].count("small") == 10


def test_two_jobs_share_one_run_of_the_same_task():
    runs, release = [], threading.Event()
    shared = task(lambda _: (runs.append(1), release.wait(5), 42)[-1], key="same")
    with scripted_pool(2) as pool, ThreadPoolExecutor() as threads:
        jobs = [threads.submit(pool.lane().call, shared) for _ in range(2)]
        while len(pool._tickets.get("same", ())) < 2:
            time.sleep(0.001)
        release.set()
        assert [job.result() for job in jobs] == [42, 42]
    assert runs == [1]


def test_closing_a_lane_stops_its_job_and_a_late_result_changes_nothing():
    release = threading.Event()
    with scripted_pool(1) as pool:
        lane = pool.lane()
        with pytest.raises(Stopped):
            lane.call(task(lambda _: (lane.close(), release.wait(5))))
        release.set()
        assert pool.lane().call(task(lambda _: "next")) == "next"


def probe(what, *args):
    return Task(f"probes:{what}", args, what)


def test_workers_have_one_thread_and_no_port(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name)
    with local_pool(2) as pool:
        lane = pool.lane()
        assert lane.call(probe("thread_counts")) == {1}
        assert psutil.Process(lane.call(probe("pid"))).net_connections("inet") == []


def test_a_large_share_gets_more_threads():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    with local_pool(2) as pool:
        assert 2 in pool.lane().call(Task("probes:thread_counts", (), "large", share=1.0))


def test_a_killed_worker_is_replaced_and_a_paused_one_awaited():
    with local_pool(1, engine="probes") as pool:
        lane = pool.lane()
        os.kill(first := lane.call(probe("pid")), signal.SIGKILL)
        second = lane.call(probe("pid"))
        os.kill(second, signal.SIGSTOP)
        threading.Timer(2.5, os.kill, (second, signal.SIGCONT)).start()
        assert lane.call(probe("pid")) == second != first


def test_an_unexpected_error_names_its_task():
    with (
        local_pool(1, engine="probes") as pool,
        pytest.raises(CalculationError, match="of divide failed with ZeroDivisionError"),
    ):
        pool.lane().call(probe("divide", 1, 0))
