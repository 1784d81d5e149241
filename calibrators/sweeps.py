"""A sweep is one self-consistent calculation of every species at one functional."""

import dataclasses
import math
from collections.abc import Iterable
from functools import cached_property

from ..datasets.species import Species
from .functional import Functional
from .level import Level
from .results import Progress
from .runtime import Runtime
from .solution import Solution, engine_version, solution_key
from .workers.task import Task

_SAME_STATE = 0.15  # a larger change in exact exchange can make another electronic state the lowest
_WORTH_THREADS = 100  # basis functions


class Sweeper:
    """Each calculation starts from the nearest functional swept before. That start travels with the task, so a
    result does not depend on which worker computes it."""

    def __init__(self, species: Iterable[Species], level: Level, runtime: Runtime, repeated: bool = True) -> None:
        """If sweeps are to be `repeated`, workers keep each species' integrals and grid values."""
        self._repeated = repeated
        self._species = list(species)
        self._distinct = list({each.fingerprint: each for each in reversed(self._species)}.values())
        self.level, self._runtime = level, runtime
        self._swept: list[Functional] = []
        self.calculations = 0  # those that were not found among the stored solutions

    def sweep(self, functional: Functional, stage: str) -> dict[str, Solution]:
        """Each species' solution, by name. The first failure is raised; what finished before it is kept."""
        runtime = self._runtime
        runtime.lane.check()
        keys = {each.fingerprint: solution_key(each, self.level, functional) for each in self._distinct}
        found = runtime.solutions.find(list(keys.values()))
        tasks = self._tasks([each for each in self._distinct if keys[each.fingerprint] not in found], functional)
        settings = {**dataclasses.asdict(self.level), "xc": functional.pyscf_xc, "engine": engine_version()}
        runtime.journal.progress(Progress(stage=stage, done=len(found), total=len(keys)))
        for batch in runtime.lane.run(tasks):
            solved = {tasks[index].key: outcome for index, outcome in batch if isinstance(outcome, Solution)}
            runtime.solutions.keep(solved, settings)
            self.calculations += len(solved)
            found |= solved
            for _, outcome in batch:
                if isinstance(outcome, Exception):
                    raise outcome
            runtime.journal.progress(Progress(stage=stage, done=len(found), total=len(keys)))
        self._swept.append(functional)
        return {each.name: found[keys[each.fingerprint]] for each in self._species}

    def _tasks(self, missing: list[Species], functional: Functional) -> list[Task]:
        if not missing:
            return []
        nearest = min(self._swept, key=lambda other: _distance(other, functional), default=None)
        check_state = nearest is None or abs(nearest.a0 - functional.a0) > _SAME_STATE
        start_keys = [solution_key(each, self.level, nearest) if nearest else "" for each in missing]
        starts = self._runtime.solutions.find(start_keys) if nearest else {}
        sizes = [self._sizes[each.fingerprint] for each in missing]
        costs = [(size + 10) ** 3 * min(each.multiplicity, 2) for each, size in zip(missing, sizes, strict=True)]
        total = sum(costs)
        return [
            self._runtime.engine_task(
                "solution",
                *(species, self.level, functional, starts[start].orbitals if start in starts else None),
                *(check_state, self._repeated),
                label=species.name,
                key=solution_key(species, self.level, functional),
                affinity=f"{species.fingerprint} {self.level}",
                cost=cost,
                share=cost / total if size >= _WORTH_THREADS else 0.0,
            )
            for species, start, size, cost in zip(missing, start_keys, sizes, costs, strict=True)
        ]

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """Asked before the first SCF, so that a species which the basis cannot describe is refused at once."""
        task = self._runtime.engine_task("basis_sizes", self._distinct, self.level, label="the basis set")
        return dict(zip((each.fingerprint for each in self._distinct), self._runtime.lane.call(task), strict=True))


def _distance(one: Functional, other: Functional) -> float:
    """A rough measure of how far apart two functionals' densities lie."""
    codes = (one.exchange != other.exchange) + (one.correlation != other.correlation)
    return math.hypot(2 * (one.a0 - other.a0), one.ax - other.ax, (one.ac - other.ac) / 2) + 0.1 * codes
