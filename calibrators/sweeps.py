"""A sweep is one self-consistent calculation of every species at one functional."""

import math
from collections.abc import Iterable
from functools import cached_property

from ..datasets.species import Species
from .functional import Functional
from .level import Level
from .runtime import Runtime
from .solution import Solution, content_key, provenance
from .workers.task import Task

_SAME_STATE = 0.15  # a larger change in exact exchange can make another electronic state the lowest
_WORTH_THREADS = 100  # basis functions


class Sweeper:
    """Each calculation starts from the nearest functional swept before. That start travels with the task, so a
    result does not depend on which worker computes it."""

    def __init__(self, species: Iterable[Species], level: Level, runtime: Runtime, repeated: bool = True) -> None:
        """If sweeps are to be `repeated`, workers keep each species' integrals and grid values."""
        self.level, self.runtime = level, runtime
        self._species, self._repeated = list(species), repeated
        self._swept: list[Functional] = []

    def sweep(self, functional: Functional, stage: str) -> dict[str, Solution]:
        """Each species' solution, by name."""
        keys = [self._key(each, functional) for each in self._species]
        by_key = dict(zip(keys, self._species, strict=True))

        def tasks(missing: list[str]) -> list[Task]:
            return self._tasks([by_key[key] for key in missing], functional)

        outcomes = self.runtime.gather_all(keys, tasks, provenance(self.level, functional), stage)
        self._swept.append(functional)
        return {each.name: Solution(**outcomes[key]) for each, key in zip(self._species, keys, strict=True)}

    def _key(self, species: Species, functional: Functional) -> str:
        return content_key("solution", species.fingerprint, self.level, functional)

    def _tasks(self, missing: list[Species], functional: Functional) -> list[Task]:
        nearest = min(self._swept, key=lambda other: density_distance(other, functional), default=None)
        check_state = nearest is None or abs(nearest.a0 - functional.a0) > _SAME_STATE
        starts = [None] * len(missing)
        if nearest:
            keys = [self._key(each, nearest) for each in missing]
            found = self.runtime.outcomes.find(keys)
            starts = [found[key]["orbitals"] for key in keys]
        sizes = [self._sizes[each.fingerprint] for each in missing]
        costs = [(size + 10) ** 3 * min(each.multiplicity, 2) for each, size in zip(missing, sizes, strict=True)]
        total = sum(costs)
        return [
            self.runtime.engine_task(
                "solution",
                *(species, self.level, functional, start, check_state, self._repeated),
                label=species.name,
                key=self._key(species, functional),
                affinity=f"{species.fingerprint} {self.level}",
                cost=cost,
                share=cost / total if size >= _WORTH_THREADS else 0.0,
            )
            for species, start, size, cost in zip(missing, starts, sizes, costs, strict=True)
        ]

    @cached_property
    def _sizes(self) -> dict[str, int]:
        sizes = self.runtime.basis_sizes(self._species, self.level)
        return {each.fingerprint: size for each, size in zip(self._species, sizes, strict=True)}


def density_distance(one: Functional, other: Functional) -> float:
    """A rough measure of how far apart two functionals' densities lie."""
    codes = (one.exchange != other.exchange) + (one.correlation != other.correlation)
    return math.hypot(2 * (one.a0 - other.a0), one.ax - other.ax, (one.ac - other.ac) / 2) + 0.1 * codes
