"""The one scheduler. It shares workers among jobs, keeps tasks near their data, and retries lost ones.

A thread attends each worker. All state is guarded by one condition, which is never held while a task runs.
"""

import queue
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, Self

from ...datasets.errors import CalculationError
from .backlog import Backlog, Ticket
from .task import Task, Worker, WorkerLost

ATTEMPTS = 3
_HOMES_REMEMBERED = 100_000
_THINKING_TIME = 0.3  # seconds that a worker waits for the job that it served last, if that job is owed time


class Stopped(BaseException):
    """The job was paused or cancelled, or its pool closed. Like KeyboardInterrupt, it is no error to handle."""


class Pool:
    def __init__(self, engine: str) -> None:
        self.engine = engine  # the module that holds the workers' task functions
        self._changed = threading.Condition()
        self._doing: dict[Worker, tuple[Ticket, float] | None] = {}  # each worker's task and when it began
        self._lanes: list[Lane] = []
        self._tickets: dict[str, list[Ticket]] = {}  # by task key
        self._running: set[str] = set()
        self._homes: OrderedDict[str, Worker] = OrderedDict()

    def add(self, worker: Worker) -> None:
        with self._changed:
            self._doing[worker] = None
        threading.Thread(target=self._attend, args=(worker,), name=worker.name, daemon=True).start()

    def remove(self, worker: Worker) -> None:
        with self._changed:
            self._doing.pop(worker, None)
            self._changed.notify_all()
        worker.close()

    def activity(self) -> dict[str, str | None]:
        """What each worker is calculating."""
        with self._changed:
            return {worker.name: doing and doing[0].task.label for worker, doing in self._doing.items()}

    def lane(self) -> "Lane":
        """A new job's way in. It starts level with the job that has been served least."""
        with self._changed:
            self._lanes.append(Lane(self, Backlog(min((lane.backlog.served for lane in self._lanes), default=0.0))))
            return self._lanes[-1]

    def close(self) -> None:
        for lane in list(self._lanes):
            lane.close()
        for worker in list(self._doing):
            self.remove(worker)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _submit(self, tickets: list[Ticket]) -> None:
        with self._changed:
            for ticket in sorted(tickets, key=lambda ticket: -ticket.task.cost):
                self._tickets.setdefault(ticket.task.key, []).append(ticket)
                home = self._homes.get(ticket.task.affinity or "")
                ticket.backlog.add(ticket, home if home in self._doing else None)
            self._changed.notify_all()

    def _withdraw(self, tickets: list[Ticket]) -> None:
        with self._changed:
            for ticket in tickets:
                ticket.settled = True
                if all(each.settled for each in self._tickets.get(ticket.task.key, ())):
                    self._tickets.pop(ticket.task.key, None)

    def _leave(self, lane: "Lane") -> None:
        with self._changed:
            if lane in self._lanes:
                self._lanes.remove(lane)
            self._changed.notify_all()

    def _attend(self, worker: Worker) -> None:
        ticket = None
        while ticket := self._next(worker, ticket and ticket.backlog):
            began = time.monotonic()
            try:
                outcome = worker.run(ticket.task, lambda key=ticket.task.key: key not in self._tickets)
            except WorkerLost as lost:
                outcome = lost
            self._finish(worker, ticket, outcome, time.monotonic() - began)

    def _next(self, worker: Worker, last_served: Backlog | None) -> Ticket | None:
        """Waits for the worker's next task, from the job that has been served least. None once it is removed."""
        # Between two sweeps a small job has nothing queued. Without this wait it would lose its workers at each one.
        held_until = time.monotonic() + _THINKING_TIME
        with self._changed:
            while worker in self._doing:
                now = time.monotonic()
                for backlog in self._least_served_first(now):
                    if ticket := self._take(backlog, worker):
                        self._begin(worker, ticket, now)
                        return ticket
                    if backlog is last_served and now < held_until:
                        break
                self._changed.wait(held_until - now if now < held_until else None)
        return None

    def _least_served_first(self, now: float) -> list[Backlog]:
        served = {lane.backlog: lane.backlog.served for lane in self._lanes}
        if len(served) > 1:
            for ticket, began in filter(None, self._doing.values()):
                if ticket.backlog in served:
                    served[ticket.backlog] += now - began
        return sorted(served, key=served.__getitem__)

    def _take(self, backlog: Backlog, worker: Worker) -> Ticket | None:
        idle = {each for each, doing in self._doing.items() if doing is None}
        while ticket := backlog.take(worker, idle):
            if not ticket.settled and ticket.task.key not in self._running:  # else its twin's outcome will do
                return ticket
        return None

    def _begin(self, worker: Worker, ticket: Ticket, now: float) -> None:
        self._doing[worker] = ticket, now
        self._running.add(ticket.task.key)
        if affinity := ticket.task.affinity:
            self._homes[affinity] = worker
            self._homes.move_to_end(affinity)
            if len(self._homes) > _HOMES_REMEMBERED:
                self._homes.popitem(last=False)
        self._changed.notify()  # what is queued for this worker is now open to an idle one

    def _finish(self, worker: Worker, ticket: Ticket, outcome: Any, seconds: float) -> None:
        with self._changed:
            if worker in self._doing:
                self._doing[worker] = None
            ticket.backlog.served += seconds
            self._running.discard(ticket.task.key)
            waiting = [each for each in self._tickets.pop(ticket.task.key, ()) if not each.settled]
            if isinstance(outcome, WorkerLost):
                ticket.losses += 1
                if ticket.losses < ATTEMPTS or ticket.settled:
                    self._submit(waiting)
                    return
                outcome = CalculationError(
                    f"The calculation of {ticket.task.label} lost its worker {ATTEMPTS} times. It may need more memory "
                    "than the worker has: try fewer workers or a smaller basis."
                )
            for each in waiting:
                each.settled = True
                each.inbox.put((each.index, outcome))


class Lane:
    """One job's share of a pool. `run` belongs to the job's thread; any thread may `close`."""

    def __init__(self, pool: Pool, backlog: Backlog) -> None:
        self.pool, self.backlog = pool, backlog
        self._inbox = queue.SimpleQueue()
        self._closed = False

    def run(self, tasks: Sequence[Task]) -> Iterator[list[tuple[int, Any]]]:
        """Batches of (index, outcome) as tasks end. A failed task's outcome is an `XctuneError`."""
        inbox = self._inbox = queue.SimpleQueue()
        tickets = [Ticket(task, index, inbox, self.backlog) for index, task in enumerate(tasks)]
        self.check()
        self.pool._submit(tickets)
        try:
            left = len(tasks)
            while left:
                batch = [inbox.get()]
                batch += [inbox.get() for _ in range(inbox.qsize())]
                if outcomes := list(filter(None, batch)):
                    left -= len(outcomes)
                    yield outcomes
                self.check()
        finally:
            self.pool._withdraw(tickets)

    def call(self, task: Task) -> Any:
        """One task's result; its failure is raised."""
        [[(_, outcome)]] = self.run([task])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def check(self) -> None:
        if self._closed:
            raise Stopped

    def close(self) -> None:
        self._closed = True
        self._inbox.put(None)
        self.pool._leave(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
