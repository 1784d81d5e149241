"""What workers are asked to do. Each function is first given the worker's memory budget in bytes."""

from collections.abc import Sequence

import numpy as np

from ...datasets.species import Species
from ..functional import Functional
from ..level import Level
from . import molecule
from .cache import SystemCache
from .solve import solve

_systems = SystemCache()


def basis_sizes(memory: float, species: Sequence[Species], level: Level) -> list[int]:
    return molecule.basis_sizes(species, level)


def solution(
    memory: float,
    species: Species,
    level: Level,
    functional: Functional,
    start: np.ndarray | None,
    check_state: bool,
    reused: bool = True,
) -> dict[str, np.ndarray]:
    return solve(_systems.get(species, level, memory, reused), functional, start, check_state)._asdict()


def lengths(
    memory: float,
    species: Species,
    level: Level,
    functional: Functional,
    atom_pairs: Sequence[tuple[int, int]],
    start: dict[str, np.ndarray] | None,
) -> dict[str, np.ndarray]:
    from .lengths import optimised_lengths  # geomeTRIC is slow to load

    return optimised_lengths(species, level, functional, atom_pairs, start, _systems.make_room(species, level, memory))
