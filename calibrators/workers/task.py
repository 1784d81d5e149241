"""A piece of work, and how a worker runs it."""

import contextlib
import pkgutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ...datasets.errors import CalculationError, XctuneError


@dataclass(frozen=True)
class Task:
    function: str  # "module:name", so that only the worker imports it. It gets its memory budget in bytes, then `args`
    args: tuple[Any, ...]
    label: str  # what an error calls it
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # tasks with one key have one outcome, and run once
    affinity: str | None = None  # tasks with one affinity go to the worker that holds their data
    cost: float = 0.0  # in any unit: the dearest start first
    share: float = 0.0  # the fraction of the machine's cores that it may use, if that is more than one


class WorkerLost(Exception):
    """The worker died or left before it answered."""


class Worker(Protocol):
    name: str

    def run(self, task: Task, abandoned: Callable[[], bool]) -> Any:
        """The task's outcome. Raises `WorkerLost` if there is none, as it may once `abandoned()`."""

    def close(self) -> None: ...


def execute(task: Task, memory: float, threads: int = 1) -> Any:
    """The task's outcome: its result, or the `XctuneError` that it ended in."""
    try:
        function = pkgutil.resolve_name(task.function)
        with _threads(threads):
            return function(memory, *task.args)
    except XctuneError as error:
        return error
    except Exception as error:
        return CalculationError(f"The calculation of {task.label} failed with {type(error).__name__}: {error}")


def _threads(count: int) -> contextlib.AbstractContextManager:
    if count == 1:
        return contextlib.nullcontext()
    from threadpoolctl import threadpool_limits

    return threadpool_limits(count, user_api="openmp")
