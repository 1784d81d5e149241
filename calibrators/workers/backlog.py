"""One job's waiting tasks, each queued for the worker that holds its data."""

import queue
from collections import defaultdict, deque
from collections.abc import Container
from dataclasses import dataclass

from .task import Task, Worker


@dataclass(eq=False)
class Ticket:
    """A task as one caller waits for it."""

    task: Task
    index: int
    inbox: queue.SimpleQueue
    backlog: "Backlog"
    settled: bool = False  # answered, or no longer wanted
    losses: int = 0


class Backlog:
    def __init__(self, served: float) -> None:
        self.served = served  # seconds of workers' time
        self._queues: defaultdict[Worker | None, deque[Ticket]] = defaultdict(deque)

    def add(self, ticket: Ticket, home: Worker | None) -> None:
        self._queues[home].append(ticket)

    def take(self, worker: Worker, idle: Container[Worker | None]) -> Ticket | None:
        """The worker's own dearest task; else the dearest with no home; else a busy worker's cheapest."""
        for home in (worker, None):
            if self._queues.get(home):
                return self._queues[home].popleft()
        others = [tickets for home, tickets in self._queues.items() if tickets and home not in idle]
        return max(others, key=len).pop() if others else None
