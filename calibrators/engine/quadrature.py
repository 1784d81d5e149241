"""Exchange-correlation integrals from basis-function values that are kept between iterations and trials."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from pyscf import gto
from pyscf.dft import libxc, numint

from .grids import reduced_grid
from .symmetry import Group

Orbitals = Sequence[np.ndarray]  # for each spin C, (functions, occupied), such that the density matrix is C C^T

_BLOCK_VALUES = 200_000  # a block of basis-function values stays in the processor's cache
_NEGLIGIBLE_VALUE = 1e-10  # products of smaller ones would be subnormal in single precision, and slow
_SECOND_DERIVATIVES = ((1, 4, 5, 6), (2, 5, 7, 8), (3, 6, 8, 9))  # where PySCF puts d/dx of (value, x, y, z), and so on
_libxc = numint.NumInt()


class Quadrature:
    """One molecule on one grid. Values are stored in single precision: their rounding errors average out."""

    def __init__(self, mol: gto.Mole, level: int, group: Group, keep: bool) -> None:
        self._mol = mol
        self.points, self.weights, self.owners = reduced_grid(mol, level, group)
        size = max(512, _BLOCK_VALUES // (4 * mol.nao))
        self._blocks = [slice(start, start + size) for start in range(0, len(self.weights), size)]
        self._kept: list[np.ndarray] = []
        if keep:
            # One allocation gets huge pages, which are several times cheaper to touch than many small ones.
            per_point = 4 * mol.nao
            storage = np.empty(per_point * len(self.weights), np.float32)
            for block in self._blocks:
                values = self._evaluate(block)
                kept = storage[per_point * block.start :][: values.size].reshape(values.shape)
                kept[...] = values
                kept *= np.abs(kept) > _NEGLIGIBLE_VALUE
                self._kept.append(kept)

    @property
    def nbytes(self) -> int:
        return self.points.nbytes + self.weights.nbytes + sum(values.nbytes for values in self._kept)

    def _evaluate(self, block: slice) -> np.ndarray:
        """The basis functions and their gradients, (4, functions, points)."""
        return numint.eval_ao(self._mol, self.points[block], deriv=1, cutoff=_NEGLIGIBLE_VALUE).transpose(0, 2, 1)

    def _values(self, precision: type) -> Iterator[np.ndarray]:
        return (values.astype(precision, copy=False) for values in self._kept or map(self._evaluate, self._blocks))

    def density(self, orbitals: Orbitals, precision: type = np.float64) -> np.ndarray:
        """Each spin's density and its gradient, (spins, 4, points)."""
        occupied = np.hstack(orbitals).T.astype(precision)
        ends = np.cumsum([each.shape[1] for each in orbitals])
        density = np.empty((len(orbitals), 4, len(self.weights)))
        for block, values in zip(self._blocks, self._values(precision), strict=True):
            on_grid = occupied @ values
            for spin, end in enumerate(ends):
                own = on_grid[:, end - orbitals[spin].shape[1] : end]
                density[spin, :, block] = np.einsum("xip,ip->xp", own, own[0])
        density[:, 1:] *= 2
        return density

    def energies(self, terms: Iterable[str], density: np.ndarray) -> dict[str, float]:
        """The integral of each Libxc functional."""
        electrons = density[:, 0].sum(axis=0) * self.weights
        inputs = {"LDA": np.ascontiguousarray(density[:, :1]), "GGA": density}
        return {term: libxc.eval_xc1(term, inputs[term[:3]], len(density) - 1, 0)[0] @ electrons for term in terms}

    def potential(self, xc: str, density: np.ndarray, precision: type) -> tuple[float, np.ndarray]:
        """The energy and its derivative by the density matrices. On a reduced grid, symmetrise the latter."""
        per_electron, first = _derivatives(xc, density, 1)
        energy = per_electron @ (density[:, 0].sum(axis=0) * self.weights)
        return energy, self._matrices(first.reshape(density.shape), precision)

    def response(self, xc: str, density: np.ndarray, precision: type) -> Callable[[np.ndarray], np.ndarray]:
        """The change in the potential for changes in the density matrices, both (changes, spins, n, n)."""
        variables = 4 * len(density)
        second = _derivatives(xc, density, 2)[2].reshape(variables, variables, -1)

        def respond(changes: np.ndarray) -> np.ndarray:
            matrices = changes.reshape(-1, *changes.shape[2:]).astype(precision)
            on_grid = np.empty((len(matrices), 4, len(self.weights)))
            for block, values in zip(self._blocks, self._values(precision), strict=True):
                on_grid[..., block] = np.einsum("kap,xap->kxp", matrices @ values[0], values)
            on_grid[:, 1:] *= 2
            fields = np.einsum("kxp,xyp->kyp", on_grid.reshape(len(changes), variables, -1), second)
            return self._matrices(fields.reshape(on_grid.shape), precision).reshape(changes.shape)

        return respond

    def nuclear_gradient(self, xc: str, orbitals: Orbitals) -> np.ndarray:
        """The energy's derivative by the atoms' positions, (atoms, 3), on a grid that stays where it is."""
        density = self.density(orbitals)
        fields = _derivatives(xc, density, 1)[1].reshape(density.shape) * self.weights
        by_function = np.zeros((3, self._mol.nao))
        for block in self._blocks:
            values = numint.eval_ao(self._mol, self.points[block], deriv=2, cutoff=_NEGLIGIBLE_VALUE).transpose(0, 2, 1)
            for occupied, field in zip(orbitals, fields[..., block], strict=True):
                on_grid = occupied.T @ values[:4]
                # What multiplies an orbital's value and its three derivatives, each then moved with the function.
                factors = np.concatenate([np.einsum("xp,xip->ip", field, on_grid)[None], field[1:, None] * on_grid[0]])
                for axis, derivatives in enumerate(_SECOND_DERIVATIVES):
                    moved = sum(values[k] @ factor.T for k, factor in zip(derivatives, factors, strict=True))
                    by_function[axis] -= 2 * (moved * occupied).sum(axis=1)
        return np.add.reduceat(by_function, self._mol.aoslice_by_atom()[:, 2], axis=1).T

    def kinetic_density(self, orbitals: Orbitals, precision: type) -> np.ndarray:
        """Each spin's sum of squared orbital gradients, (spins, points)."""
        squares = np.empty((len(orbitals), len(self.weights)))
        for block, values in zip(self._blocks, self._values(precision), strict=True):
            for spin, occupied in enumerate(orbitals):
                slopes = occupied.T.astype(precision) @ values[1:]
                squares[spin, block] = np.einsum("xip,xip->p", slopes, slopes)
        return squares

    def _matrices(self, fields: np.ndarray, precision: type) -> np.ndarray:
        """The matrices, (k, n, n), of k derivatives by the density and its gradient, (k, 4, points)."""
        weighted = (fields * self.weights).astype(precision)
        weighted[:, 0] /= 2
        half = np.zeros((len(fields), self._mol.nao, self._mol.nao))
        for block, values in zip(self._blocks, self._values(precision), strict=True):
            half += np.einsum("kxp,xap->kap", weighted[..., block], values) @ values[0].T
        return half + half.transpose(0, 2, 1)


def _derivatives(xc: str, density: np.ndarray, order: int) -> list[np.ndarray]:
    polarised = len(density) == 2
    return _libxc.eval_xc_eff(xc, density if polarised else density[0], order, xctype="GGA", spin=int(polarised))[
        : order + 1
    ]
