"""What the science is handed: a way to run work, a place to keep results, and someone to tell."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from .results import Progress, TrialRecord
from .solution import Solution
from .workers.local import local_pool
from .workers.pool import Lane
from .workers.task import Task


class Solutions(Protocol):
    def find(self, keys: Sequence[str]) -> dict[str, Solution]:
        """Those of the keys that are held."""
        ...

    def keep(self, solutions: Mapping[str, Solution], settings: Mapping[str, Any]) -> None:
        """A key that is already held stays as it is. `settings` says how these were computed."""


class SolutionsInMemory:
    def __init__(self) -> None:
        self._held: dict[str, Solution] = {}

    def find(self, keys: Sequence[str]) -> dict[str, Solution]:
        return {key: self._held[key] for key in keys if key in self._held}

    def keep(self, solutions: Mapping[str, Solution], settings: Mapping[str, Any]) -> None:
        for key, solution in solutions.items():
            self._held.setdefault(key, solution)


class Journal:
    """Hears how a job is going. This one keeps nothing; subclass it to show or store what it hears."""

    def progress(self, progress: Progress) -> None:
        pass

    def record(self, trial: TrialRecord) -> None:
        pass

    def recorded(self) -> Sequence[TrialRecord]:
        """The trials of an earlier, interrupted run of the same job."""
        return ()


@dataclass
class Runtime:
    lane: Lane
    solutions: Solutions = field(default_factory=SolutionsInMemory)
    journal: Journal = field(default_factory=Journal)

    def engine_task(self, function: str, *args: Any, label: str, **details: Any) -> Task:
        return Task(f"{self.lane.pool.engine}:{function}", args, label, **details)


@contextlib.contextmanager
def local_runtime(workers: int | None = None, memory_gb: float | None = None) -> Iterator[Runtime]:
    """Worker processes and results in memory. Calls that share it share both."""
    with local_pool(workers, memory_gb) as pool:
        yield Runtime(pool.lane())


def given_or_local(runtime: Runtime | None, workers: int | None) -> contextlib.AbstractContextManager[Runtime]:
    return contextlib.nullcontext(runtime) if runtime else local_runtime(workers)
