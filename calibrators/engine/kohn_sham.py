"""PySCF's SCF drivers, fed from a `System` and iterating on its coarse grid.

Only hooks are overridden, so that DIIS, level shifts and the second-order solver are PySCF's own. Arrays here have a
leading axis of spins: two for an open shell, and one, holding the total, for a closed shell.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from pyscf import lib, scf

from ..functional import Functional
from .quadrature import Orbitals
from .system import System

_SMALLEST_GAP = 0.05  # hartree


class _Hooks(scf.hf.SCF):
    conv_check = False

    def __init__(self, system: System, functional: Functional) -> None:
        super().__init__(system.mol)
        self.system, self.a0, self.xc_code = system, functional.a0, functional.pyscf_xc
        self.precision = system.precision
        self.spins = 2 if system.mol.spin else 1
        self.exchange_share = self.spins / 2
        self.last_densities = np.zeros((self.spins, *system.overlap.shape))
        self.last_coulomb = self.last_exchange = self.last_densities

    def get_hcore(self, mol: Any = None) -> np.ndarray:
        return self.system.tie_broken_core

    def get_ovlp(self, mol: Any = None) -> np.ndarray:
        return self.system.overlap

    def check_linear_dependency(self, s: Any, verbose: Any = None) -> np.ndarray:
        return self.system.orthogonaliser

    def _eigh(self, h: np.ndarray, s: Any, overwrite: bool = False, x: Any = None) -> tuple[np.ndarray, np.ndarray]:
        if s is not self.system.overlap:  # the second-order solver also diagonalises within subspaces
            return super()._eigh(h, s, overwrite, x)
        energies, vectors = np.linalg.eigh(self.system.orthogonaliser.T @ h @ self.system.orthogonaliser)
        return energies, self.system.orthogonaliser @ vectors

    def _finalize(self) -> "_Hooks":
        return self

    def occupied(self, mo_coeff: Any, mo_occ: Any) -> Orbitals:
        spins = zip(mo_coeff, mo_occ, strict=True) if self.spins == 2 else [(mo_coeff, mo_occ)]
        return [vectors[:, count > 0] * np.sqrt(count[count > 0]) for vectors, count in spins]

    def as_start(self) -> np.ndarray:
        """The occupied orbitals, (spins, functions, occupied), with beta's filled up by zeros."""
        orbitals = self.occupied(self.mo_coeff, self.mo_occ)
        return np.array([np.hstack([each, 0 * orbitals[0][:, each.shape[1] :]]) for each in orbitals])

    def density_matrix(self, orbitals: Orbitals) -> np.ndarray:
        """The density matrix of these orbitals, as PySCF's drivers take it."""
        ones = [np.ones(each.shape[1]) for each in orbitals]
        return self.make_rdm1(orbitals, ones) if self.spins == 2 else self.make_rdm1(orbitals[0], ones[0])

    def coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Built from the change since the last call, of which a direct build can screen away more."""
        if not np.array_equal(densities, self.last_densities):
            coulomb, exchange = self.system.coulomb_and_exchange(densities - self.last_densities)
            self.last_densities = densities
            self.last_coulomb, self.last_exchange = self.last_coulomb + coulomb, self.last_exchange + exchange
        return self.last_coulomb.sum(axis=0), self.exchange_share * self.last_exchange

    def exact_coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the final energy. The density from fitted integrals, like the coarse grid's, errs to second order."""
        if self.system.is_fitted:
            self.last_densities = densities
            self.last_coulomb, self.last_exchange = self.system.exact_coulomb_and_exchange(densities)
        return self.coulomb_and_exchange(densities)

    def get_veff(self, mol: Any = None, dm: Any = None, *_: Any, **__: Any) -> np.ndarray:
        dm = self.make_rdm1() if dm is None else dm
        densities = np.asarray(dm).reshape(self.last_densities.shape)
        group = self.system.group.keeping(densities)
        grid = self.system.quadrature(self.system.coarse_level, group)
        on_grid = grid.density(self.occupied(dm.mo_coeff, dm.mo_occ), self.precision)
        energy, potential = grid.potential(self.xc_code, on_grid, self.precision)
        coulomb, exchange = self.coulomb_and_exchange(densities)
        fields = coulomb - self.a0 * exchange
        energy += np.vdot(densities, fields) / 2
        return lib.tag_array(group.symmetrised(fields + potential).reshape(dm.shape), energy=energy)

    def energy_tot(self, dm: Any = None, h1e: Any = None, vhf: Any = None) -> float:
        dm = self.make_rdm1() if dm is None else dm
        vhf = self.get_veff(self.mol, dm) if vhf is None else vhf
        return (np.asarray(dm) * self.get_hcore()).sum() + vhf.energy + self.system.nuclear_repulsion

    def check_convergence(self, state: dict[str, Any]) -> bool:
        """Second-order perturbation theory's estimate of the energy still to be gained."""
        per_spin = (np.reshape(state[name], (self.spins, -1)) for name in ("mo_energy", "mo_occ"))
        gaps = np.concatenate([np.subtract.outer(e[n == 0], e[n > 0]).ravel() for e, n in zip(*per_spin, strict=True)])
        gradient = self.get_grad(state["mo_coeff"], state["mo_occ"], state["fock"])
        return bool(self.exchange_share * gradient**2 @ (1 / np.maximum(gaps, _SMALLEST_GAP)) < self.system.energy_left)

    def response(self, mo_coeff: Any, mo_occ: Any, grid_level: int) -> Callable[[np.ndarray], np.ndarray]:
        """The change in the Fock matrices for changes in the density matrices, both (changes, spins, n, n)."""
        grid = self.system.quadrature(grid_level, self.system.group.trivial())
        on_grid = grid.density(self.occupied(mo_coeff, mo_occ), self.precision)
        semilocal = grid.response(self.xc_code, on_grid, self.precision)

        def respond(changes: np.ndarray) -> np.ndarray:
            coulomb, exchange = self.system.coulomb_and_exchange(changes)
            return semilocal(changes) + coulomb.sum(axis=1, keepdims=True) - self.a0 * self.exchange_share * exchange

        return respond

    def gen_response(self, mo_coeff: Any, mo_occ: Any, *_: Any, **__: Any) -> Callable[[np.ndarray], np.ndarray]:
        respond = self.response(mo_coeff, mo_occ, self.system.coarse_level)
        return lambda change: respond(change.reshape(1, *self.last_densities.shape)).reshape(change.shape)


class Restricted(_Hooks, scf.hf.RHF):
    pass


class Unrestricted(_Hooks, scf.uhf.UHF):
    pass


KohnSham = Restricted | Unrestricted


def kohn_sham(system: System, functional: Functional) -> KohnSham:
    return Unrestricted(system, functional) if system.mol.spin else Restricted(system, functional)
