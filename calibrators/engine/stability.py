"""Whether an open shell's solution is a minimum, and the way down if it is not.

PySCF's own analysis starts from the gradient, which is zero in every direction that lowers the symmetry, and applies
the Hessian to one vector at a time. This one starts from the frontier orbitals and applies it to a block.
"""

import numpy as np
import scipy.linalg
from pyscf import gto, lib, scf

from .kohn_sham import KohnSham

_ROOTS = 3
_SOFT = 0.015  # hartree: the first look, on the smallest grid, cannot tell the sign of a curvature below this
_ROTATION_NOISE = 0.005  # hartree: what that grid makes of the zero curvature of turning a degenerate shell
_UNSTABLE = -5e-5  # hartree
_STEP = 0.4  # radians


def way_down(solved: KohnSham) -> list[np.ndarray] | None:
    """The orbitals after a step along the direction of most negative curvature, if there is one."""
    hessian = _Hessian(solved)
    if not hessian.diagonal.size:
        return None
    curvatures, directions = hessian.lowest(hessian.frontier(), grid_level=0, residual=0.05)
    soft = curvatures < _SOFT
    if soft.sum() <= _free_rotations(solved.mol) and curvatures[0] > -_ROTATION_NOISE:
        return None
    curvatures, directions = hessian.lowest(directions[soft], solved.system.coarse_level, residual=0.003)
    if curvatures[0] > _UNSTABLE:
        return None
    return [
        c @ scipy.linalg.expm(scf.hf.unpack_uniq_var(step.ravel(), n))
        for c, n, step in zip(solved.mo_coeff, solved.mo_occ, hessian.by_spin(_STEP * directions[:1]), strict=True)
    ]


def _free_rotations(mol: gto.Mole) -> int:
    """The ways to turn an open p or pi shell at no cost: two in an atom, and one in a linear molecule."""
    return max(2 - int(np.linalg.matrix_rank(mol.atom_coords() - mol.atom_coord(0), tol=1e-4)), 0)


class _Hessian:
    """Half the energy's second derivative by rotations of occupied into virtual orbitals, alpha's then beta's."""

    def __init__(self, solved: KohnSham) -> None:
        self._solved = solved
        spins = list(zip(solved.mo_coeff, solved.mo_energy, solved.mo_occ, strict=True))
        self._orbitals = [(c[:, n == 0], c[:, n > 0]) for c, _, n in spins]
        self._gaps = [np.subtract.outer(e[n == 0], e[n > 0]) for _, e, n in spins]
        self.diagonal = np.concatenate([gaps.ravel() for gaps in self._gaps])

    def by_spin(self, rotations: np.ndarray) -> list[np.ndarray]:
        parts = np.split(rotations, [self._gaps[0].size], axis=1)
        return [part.reshape(len(rotations), *gaps.shape) for part, gaps in zip(parts, self._gaps, strict=True)]

    def frontier(self) -> np.ndarray:
        """The rotations of smallest gap, each with a little of every other so that no symmetry is left unseen."""
        smallest = np.argsort(self.diagonal)[:_ROOTS]
        starts = np.random.default_rng(0).standard_normal((len(smallest), self.diagonal.size))
        starts /= (self.diagonal - self.diagonal.min() + 0.2) ** 3
        starts *= 0.3 / np.linalg.norm(starts, axis=1, keepdims=True)
        starts[np.arange(len(smallest)), smallest] += 1
        return starts

    def lowest(self, starts: np.ndarray, grid_level: int, residual: float) -> tuple[np.ndarray, np.ndarray]:
        respond = self._solved.response(self._solved.mo_coeff, self._solved.mo_occ, grid_level)

        def times(vectors: list[np.ndarray]) -> np.ndarray:
            rotations = np.array(vectors)
            spins = zip(self._orbitals, self.by_spin(rotations), strict=True)
            half = np.stack([virtual @ x @ occupied.T for (virtual, occupied), x in spins], axis=1)
            fields = respond(half + half.swapaxes(2, 3))
            coupled = [
                virtual.T @ fields[:, spin] @ occupied for spin, (virtual, occupied) in enumerate(self._orbitals)
            ]
            return rotations * self.diagonal + np.hstack([each.reshape(len(rotations), -1) for each in coupled])

        _, curvatures, directions = lib.davidson1(
            times, list(starts), self.diagonal, tol=residual, tol_residual=residual, nroots=len(starts), max_space=40
        )
        return np.asarray(curvatures), np.asarray(directions)
