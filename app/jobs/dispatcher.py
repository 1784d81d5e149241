"""The server's half of the queue: it starts queued jobs, and takes up those whose process died."""

import contextlib
import logging
import threading
from concurrent.futures import Future, InvalidStateError
from typing import Self

from ...calibrators.workers.pool import Pool, Stopped
from ...datasets.errors import XctuneError
from ..store import Store
from .runner import run_job

log = logging.getLogger("xctune")
MAX_RUNNING = 64  # jobs that share the workers at once
_POLL_INTERVAL = 0.5  # seconds


class Dispatcher:
    def __init__(self, store: Store, pool: Pool) -> None:
        self.store, self.pool = store, pool
        self._running: set[int] = set()
        self._woken = threading.Event()
        self._closed = False
        self.next_ending: Future[None] = Future()  # done, and replaced, whenever a job ends here

    def wake(self) -> None:
        self._woken.set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._dispatch, name="dispatcher", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        """Running jobs stay marked as running, and so go on at the next start."""
        self._closed = True
        self.wake()

    def _dispatch(self) -> None:
        while not self._closed:
            self._woken.clear()
            try:
                for job_id in self.store.jobs.active():
                    if job_id not in self._running and len(self._running) < MAX_RUNNING:
                        self._start(job_id)
            except XctuneError as error:
                log.error("%s", error)
            self._woken.wait(_POLL_INTERVAL)

    def _start(self, job_id: int) -> None:
        with contextlib.ExitStack() as held:
            if held.enter_context(self.store.jobs.claim(job_id, for_command=False)):
                self._running.add(job_id)
                threading.Thread(
                    target=self._run, args=(job_id, held.pop_all()), name=f"job-{job_id}", daemon=True
                ).start()

    def _run(self, job_id: int, claim: contextlib.ExitStack) -> None:
        log.info("Job %d is running", job_id)
        try:
            with claim:
                run_job(self.store, self.pool, job_id)
            log.info("Job %d is done", job_id)
        except Stopped:
            log.info("Job %d was stopped", job_id)
        except Exception as error:
            log.error("Job %d failed: %s", job_id, error, exc_info=not isinstance(error, XctuneError))
        finally:
            self._running.discard(job_id)
            ended, self.next_ending = self.next_ending, Future()
            with contextlib.suppress(InvalidStateError):  # two jobs ended at once
                ended.set_result(None)
