"""Density-fitted Coulomb and exchange matrices, for iterations whose final energy comes from exact ones."""

import numpy as np
from pyscf import df, gto, lib

_BLOCK_VALUES = 500_000  # a block of three-index integrals stays in the processor's cache
_NEGLIGIBLE = 1e-10


class FittedIntegrals:
    """PySCF's own exchange build is quick only for a density that comes with its orbitals. The changes of density that
    the iterations and the stability analysis ask about have none, but they too are of low rank."""

    def __init__(self, mol: gto.Mole, basis: dict[str, list], precision: type) -> None:
        packed = df.incore.cholesky_eri(mol, basis, max_memory=1000)
        self._size = max(1, _BLOCK_VALUES // mol.nao**2)
        self._integrals = np.empty((len(packed), mol.nao, mol.nao), precision)
        for start in range(0, len(packed), self._size):
            block = lib.unpack_tril(packed[start : start + self._size])
            self._integrals[start : start + self._size] = block * (np.abs(block) > _NEGLIGIBLE)

    def coulomb_and_exchange(self, densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n, precision = densities.shape[-1], self._integrals.dtype
        matrices = densities.reshape(-1, n, n)
        flat = self._integrals.reshape(-1, n * n)
        coulomb = (matrices.reshape(-1, n * n).astype(precision) @ flat.T) @ flat
        exchange = np.zeros(matrices.shape)
        for total, values, vectors in zip(exchange, *np.linalg.eigh(matrices), strict=True):
            for sign in (1, -1):
                kept = sign * values > _NEGLIGIBLE
                factor = (vectors[:, kept] * np.sqrt(sign * values[kept])).T.astype(precision)
                for start in range(0, len(flat), self._size):
                    half = (factor @ self._integrals[start : start + self._size]).reshape(-1, n)
                    total += sign * (half.T @ half)
        return coulomb.astype(float).reshape(densities.shape), exchange.reshape(densities.shape)
