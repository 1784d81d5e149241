"""All that is known of a species before its functional is chosen, and so serves every trial."""

from functools import cached_property

import numpy as np
from pyscf import scf

from ...datasets.species import Species
from ..level import Level
from .grids import point_count
from .molecule import molecule
from .quadrature import Quadrature
from .symmetry import Flip, Group

_DIRECT_SCREENING = 1e-11  # hartree
_TIE_BREAK = 1e-6  # hartree / bohr^2
_WELL_CONDITIONED = 1e-4  # smallest eigenvalue of the overlap


class System:
    def __init__(
        self, species: Species, level: Level, memory: float, reused: bool = True, precise: bool = False
    ) -> None:
        """Keeps the two-electron integrals if they fit in `memory` bytes, and the grid values if those fit too.

        Unless it will be `reused` for another functional, the fine grid's values are needed once and are not kept.
        A `precise` system is iterated on the fine grid and further, as a gradient's error is of first order.
        """
        self.species, self.level, self._reused = species, level, reused
        self.mol = mol = molecule(species, level)
        self.group = Group.of(mol)
        self.coarse_level = level.grid if precise else min(level.grid, 1 if level.grid <= 3 else 2)
        self.energy_left = 1e-10 if precise else 1.5e-7  # hartree: converged when a further step would gain less
        pairs = mol.nao * (mol.nao + 1) // 2
        integral_bytes = 4 * pairs * (pairs + 1)
        points = point_count(mol, level.grid) + point_count(mol, self.coarse_level)
        grid_bytes = 16 * mol.nao * points // (1 if mol.spin else len(self.group.flips))
        working_bytes = 8 * 100 * mol.nao**2 + 200 * points
        self._keeps_integrals = working_bytes + integral_bytes <= memory
        self.expected_bytes = working_bytes + integral_bytes * self._keeps_integrals
        self._keeps_grids = self.expected_bytes + grid_bytes <= memory
        self.expected_bytes += grid_bytes * self._keeps_grids
        self._quadratures: dict[tuple[int, tuple[Flip, ...]], Quadrature] = {}

    @property
    def nbytes(self) -> int:
        integrals = self.__dict__.get("_integrals")
        held = 8 * 20 * self.mol.nao**2 + (0 if integrals is None else integrals.nbytes)
        return held + sum(quadrature.nbytes for quadrature in self._quadratures.values())

    @cached_property
    def overlap(self) -> np.ndarray:
        return self.mol.intor_symmetric("int1e_ovlp")

    @cached_property
    def orthogonaliser(self) -> np.ndarray:
        return scf.hf.check_linear_dependency(self.overlap)

    @cached_property
    def precision(self) -> type:
        """Single precision serves the iterations, unless a nearly dependent basis would magnify its noise."""
        return (
            np.float32 if self._keeps_grids and np.linalg.eigvalsh(self.overlap)[0] > _WELL_CONDITIONED else np.float64
        )

    @cached_property
    def core(self) -> np.ndarray:
        return scf.hf.get_hcore(self.mol)

    @cached_property
    def tie_broken_core(self) -> np.ndarray:
        """The core Hamiltonian with a faint quadrupole, which lines degenerate orbitals up with the axes.

        Their orientation is then the same in every run, and the density keeps the symmetry that shrinks the grid.
        """
        with self.mol.with_common_origin(self.mol.atom_coords().mean(axis=0)):
            moments = self.mol.intor_symmetric("int1e_rr")
        return self.core + _TIE_BREAK * (moments[0] - moments[8])

    @cached_property
    def nuclear_repulsion(self) -> float:
        return self.mol.energy_nuc()

    def quadrature(self, grid_level: int, group: Group) -> Quadrature:
        key = (grid_level, group.flips)
        if key not in self._quadratures:
            # One symmetry a level, so that the memory estimate holds.
            self._quadratures = {other: kept for other, kept in self._quadratures.items() if other[0] != grid_level}
            keep = self._keeps_grids and (self._reused or grid_level <= self.coarse_level)
            self._quadratures[key] = Quadrature(self.mol, grid_level, group, keep)
        return self._quadratures[key]

    @cached_property
    def _integrals(self) -> np.ndarray:
        return self.mol.intor("int2e", aosym="s8")

    @cached_property
    def _direct(self) -> scf.hf.SCF:
        return scf.hf.SCF(self.mol).set(direct_scf_tol=_DIRECT_SCREENING)

    def coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """J and K of symmetric matrices of any leading shape."""
        if self._keeps_integrals:
            return scf.hf.dot_eri_dm(self._integrals, densities, hermi=1)
        return self._direct.get_jk(self.mol, densities, hermi=1)
