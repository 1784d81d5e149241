"""Symmetry as a way to skip grid points. It never constrains a density, and no molecule is turned.

The operations are those that change the sign of x, y or z about the molecule's centre (D2h and its subgroups). They
map Lebedev grids onto themselves, and each basis function onto plus or minus another.
"""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from pyscf import gto

Flip = tuple[int, ...]  # the signs of x, y and z

_SAME_POSITION = 1e-8  # bohr
_SAME_DENSITY = 1e-6


@dataclass(frozen=True)
class Group:
    flips: tuple[Flip, ...]
    atom_images: np.ndarray  # (operations, atoms)
    element_images: np.ndarray  # (operations, functions^2): where each element of a matrix goes
    element_signs: np.ndarray  # (operations, functions^2)

    @classmethod
    def of(cls, mol: gto.Mole) -> "Group":
        positions = mol.atom_coords() - mol.atom_coords().mean(axis=0)
        alike = np.equal.outer(np.array(mol.elements), np.array(mol.elements))
        functions = [np.arange(start, stop) for start, stop in mol.aoslice_by_atom()[:, 2:]]
        powers = np.vstack(
            [_powers(mol.bas_angular(i), mol.cart) for i in range(mol.nbas) for _ in range(mol.bas_nctr(i))]
        )
        flips, atoms, images, signs = [], [], [], []
        for flip in itertools.product((1, -1), repeat=3):
            lands_on = alike & (np.abs(positions[:, None] * flip - positions).max(axis=2) < _SAME_POSITION)
            if lands_on.any(axis=1).all():
                flips.append(flip)
                atoms.append(lands_on.argmax(axis=1))
                image = np.concatenate([functions[atom] for atom in atoms[-1]])
                sign = np.prod(np.power(flip, powers), axis=1).astype(np.int8)
                images.append(np.add.outer(image * mol.nao, image).ravel())
                signs.append(np.outer(sign, sign).ravel())
        return cls(tuple(flips), np.array(atoms), np.array(images), np.array(signs))

    def _images(self, matrices: np.ndarray) -> np.ndarray:
        """(spins, n, n) under every operation, as (spins, operations, n^2)."""
        return matrices.reshape(len(matrices), -1).take(self.element_images, axis=1) * self.element_signs

    def keeping(self, densities: np.ndarray) -> "Group":
        """The subgroup that leaves these density matrices as they are."""
        images = self._images(densities)
        kept = np.abs(images - images[:, :1]).max(axis=(0, 2)) < _SAME_DENSITY
        if kept.all():
            return self
        flips = set(itertools.compress(self.flips, kept))
        # Right at the tolerance, two operations may pass and their product fail.
        if any(tuple(np.multiply(a, b)) not in flips for a, b in itertools.combinations(flips, 2)):
            return self.trivial()
        return self._subgroup(np.flatnonzero(kept))

    def trivial(self) -> "Group":
        return self._subgroup(np.array([0]))

    def _subgroup(self, kept: np.ndarray) -> "Group":
        flips = tuple(self.flips[i] for i in kept)
        return Group(flips, self.atom_images[kept], self.element_images[kept], self.element_signs[kept])

    def symmetrised_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """For a vector on each atom, (atoms, 3)."""
        return (vectors[self.atom_images] * np.array(self.flips)[:, None]).mean(axis=0)

    def symmetrised(self, matrices: np.ndarray) -> np.ndarray:
        return self._images(matrices).mean(axis=1).reshape(matrices.shape)


@cache
def _powers(angular_momentum: int, cartesian: bool) -> np.ndarray:
    """The powers of x, y and z in a shell's functions. A spherical function has the parities of any of its terms."""
    n = angular_momentum
    powers = np.array([(x, y, n - x - y) for x in range(n, -1, -1) for y in range(n - x, -1, -1)])
    return powers if cartesian else powers[np.abs(gto.cart2sph(n)).argmax(axis=0)]
