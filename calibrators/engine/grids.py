"""PySCF's molecular grid, less the points that symmetry makes redundant."""

from functools import cache

import numpy as np
from pyscf import gto
from pyscf.dft import gen_grid

from .symmetry import Flip, Group

_NEGLIGIBLE_WEIGHT = 1e-14


@cache
def _atomic_grid(symbol: str, level: int) -> tuple[np.ndarray, np.ndarray]:
    atom = gto.M(atom=[(symbol, (0, 0, 0))], basis={symbol: [[0, [1.0, 1.0]]]}, spin=None, verbose=0)
    return gen_grid.gen_atomic_grids(atom, {}, gen_grid.Grids.radi_method, level, gen_grid.Grids.prune)[symbol]


@cache
def _atomic_wedge(symbol: str, level: int, site_flips: tuple[Flip, ...]) -> tuple[np.ndarray, np.ndarray]:
    """One point from each set of equivalent ones, its weight divided by the number of operations that fix it."""
    points, weights = _atomic_grid(symbol, level)
    # A point's height along a direction of no symmetry tells it from its images.
    heights = (np.array(site_flips) * [1.0, np.e, np.pi**2]) @ points.T
    fixed_by = (heights == heights[0]).sum(axis=0)
    highest = heights[0] == heights.max(axis=0)
    return points[highest], (weights / fixed_by)[highest]


def point_count(mol: gto.Mole, level: int) -> int:
    return sum(len(_atomic_grid(symbol, level)[1]) for symbol in mol.elements)


def reduced_grid(mol: gto.Mole, level: int, group: Group) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, weights and each point's atom. They integrate a symmetric function exactly as the whole grid does."""
    wedges = {}
    for atom, images in enumerate(group.atom_images.T):
        site_flips = tuple(flip for flip, image in zip(group.flips, images, strict=True) if image == atom)
        points, weights = _atomic_wedge(mol.atom_pure_symbol(atom), level, site_flips)
        count = len(weights) if atom == images.min() else 0  # the first of equivalent atoms stands for all
        wedges[mol.atom_symbol(atom)] = points[:count], weights[:count] * len(group.flips)
    points, weights = gen_grid.get_partition(mol, wedges, gen_grid.Grids.radii_adjust, gen_grid.Grids.atomic_radii)
    kept = np.abs(weights) > _NEGLIGIBLE_WEIGHT
    owners = np.repeat(np.arange(mol.natm), [len(own) for _, own in wedges.values()])
    return points[kept], weights[kept], owners[kept]
