"""Bond lengths at a real minimum, and how each term of the functional would move them.

Adding a little of a term T to the energy moves the minimum by -H^-1 grad T. A length r therefore changes by minus
T's slope along H^-1 grad r, and two calculations beside the minimum give that slope for every term at once.
"""

from collections.abc import Sequence

import numpy as np

from ...datasets.species import Species
from ...datasets.units import ANGSTROM_PER_BOHR
from ..functional import Functional
from ..level import Level
from .geometry import TIGHT, Surface, vibrations
from .solve import solution_of
from .system import Use

_STEP = 0.02  # bohr
_SOFTEST = 5e-3  # hartree/bohr^2: a floppier mode's curvature is not known well enough to divide by


def optimised_lengths(
    species: Species,
    level: Level,
    functional: Functional,
    atom_pairs: Sequence[tuple[int, int]],
    start: dict[str, np.ndarray] | None,
    memory: float,
) -> dict[str, np.ndarray]:
    """`lengths` (pairs) in angstrom and their `slopes` (pairs, TERMS). The whole serves as another's `start`."""
    surface = Surface(species, level, functional, memory, Use.PRECISE_GRADIENT)
    if start:
        hessian = start["hessian"]
        positions = surface.minimum(start["positions"], TIGHT, hessian)
    else:
        positions = surface.minimum(np.array(species.positions) / ANGSTROM_PER_BOHR, TIGHT)
        hessian = surface.hessian(positions)
    modes = vibrations(positions)
    curvatures, axes = np.linalg.eigh(modes @ hessian @ modes.T)
    compliance = modes.T @ axes / np.maximum(curvatures, _SOFTEST) @ axes.T @ modes
    lengths, slopes = [], []
    for first, second in atom_pairs:
        bond, stretch = positions[second] - positions[first], np.zeros_like(positions)
        lengths.append(np.linalg.norm(bond))
        stretch[second], stretch[first] = bond / lengths[-1], -bond / lengths[-1]
        direction = (compliance @ stretch.ravel()).reshape(-1, 3)
        step = _STEP / np.linalg.norm(direction)
        ahead, behind = (solution_of(surface.solver(positions + s * direction), functional) for s in (step, -step))
        slopes.append((behind.terms - ahead.terms) / (2 * step))
    return {
        "positions": positions,
        "hessian": hessian,
        "lengths": np.array(lengths) * ANGSTROM_PER_BOHR,
        "slopes": np.array(slopes) * ANGSTROM_PER_BOHR,
    }
