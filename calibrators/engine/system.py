"""All that is known of a species before its functional is chosen, and so serves every trial."""

from enum import Enum, auto
from functools import cached_property

import numpy as np
from pyscf import scf

from ...datasets.species import Species
from ..level import Level
from .fitting import FittedIntegrals
from .grids import point_count
from .molecule import fitting_basis, fitting_size, molecule
from .quadrature import Quadrature
from .symmetry import Flip, Group

_DIRECT_SCREENING = 1e-10  # hartree
_WORTH_FITTING = 70  # basis functions: above this, fitted iterations and one exact build beat stored integrals
_FITTING_BUFFERS = 1_000_000_000  # bytes, while the fitted integrals are made
_TIE_BREAK = 1e-6  # hartree / bohr^2
_WELL_CONDITIONED = 1e-4  # smallest eigenvalue of the overlap


class Use(Enum):
    REPEATED = auto()  # solved for many functionals, so all that can be is kept
    ONCE = auto()
    ROUGH_GRADIENT = auto()  # for a geometry whose energy, not whose lengths, must be right
    PRECISE_GRADIENT = auto()  # iterated further and on the fine grid, as a gradient's error is of first order


class System:
    def __init__(self, species: Species, level: Level, memory: float, use: Use = Use.REPEATED) -> None:
        """Within `memory` bytes it keeps the two-electron integrals, or else fitted ones, and then the grid values."""
        self.species, self.level = species, level
        self.mol = mol = molecule(species, level)
        self.group = Group.of(mol)
        is_precise = use is Use.PRECISE_GRADIENT
        self.coarse_level = level.grid if is_precise else min(level.grid, 1 if level.grid <= 3 else 2)
        self.energy_left = 1e-10 if is_precise else 1.5e-7  # hartree: converged when a further step would gain less

        pairs, fine_points = mol.nao * (mol.nao + 1) // 2, point_count(mol, level.grid)
        self.expected_bytes = 8 * 100 * mol.nao**2 + 250 * fine_points
        exact_bytes = 4 * pairs * (pairs + 1)
        is_exact_better = use is Use.REPEATED or is_precise or (use is Use.ONCE and mol.nao < _WORTH_FITTING)
        self._keeps_exact = is_exact_better and self._reserve(exact_bytes, memory)
        fitted_bytes = 0 if self._keeps_exact or is_precise else 8 * pairs * fitting_size(species, level)
        fitted_bytes *= 2 if fitted_bytes and not self._is_well_conditioned else 1
        self.is_fitted = fitted_bytes > 0 and self._reserve(
            2 * fitted_bytes + min(2 * fitted_bytes, _FITTING_BUFFERS), memory
        )
        self._fitted_bytes = fitted_bytes * self.is_fitted
        if not (is_exact_better or self.is_fitted):
            self._keeps_exact = self._reserve(exact_bytes, memory)

        point_bytes = 16 * mol.nao // (1 if mol.spin else len(self.group.flips))
        self._keeps_coarse = self._reserve(point_bytes * point_count(mol, self.coarse_level), memory)
        self._keeps_fine = (
            use is Use.REPEATED and self._keeps_coarse and self._reserve(point_bytes * fine_points, memory)
        )
        self._quadratures: dict[tuple[int, tuple[Flip, ...]], Quadrature] = {}

    def _reserve(self, size: int, memory: float) -> bool:
        fits = self.expected_bytes + size <= memory
        self.expected_bytes += size * fits
        return fits

    @property
    def nbytes(self) -> int:
        integrals = self.__dict__.get("_integrals")
        held = 8 * 20 * self.mol.nao**2 + (self._fitted_bytes if integrals is None else integrals.nbytes)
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
        return np.float32 if self._keeps_coarse and self._is_well_conditioned else np.float64

    @cached_property
    def _is_well_conditioned(self) -> bool:
        return bool(np.linalg.eigvalsh(self.overlap)[0] > _WELL_CONDITIONED)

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
            keep = self._keeps_coarse if grid_level <= self.coarse_level else self._keeps_fine
            self._quadratures[key] = Quadrature(self.mol, grid_level, group, keep)
        return self._quadratures[key]

    @cached_property
    def _integrals(self) -> np.ndarray:
        return self.mol.intor("int2e", aosym="s8")

    @cached_property
    def _fitted(self) -> FittedIntegrals:
        return FittedIntegrals(
            self.mol, fitting_basis(self.species), np.float32 if self._is_well_conditioned else np.float64
        )

    @cached_property
    def _direct(self) -> scf.hf.SCF:
        return scf.hf.SCF(self.mol).set(direct_scf_tol=_DIRECT_SCREENING)

    def coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """J and K of symmetric matrices of any leading shape, as the iterations use them."""
        if self.is_fitted:
            return self._fitted.coulomb_and_exchange(densities)
        return self.exact_coulomb_and_exchange(densities)

    def exact_coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._keeps_exact:
            return scf.hf.dot_eri_dm(self._integrals, densities, hermi=1)
        return self._direct.get_jk(self.mol, densities, hermi=1)
