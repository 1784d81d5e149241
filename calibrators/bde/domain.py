"""The bonds that a model may be asked about: those like the ones that it was trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from ase.data import atomic_numbers

from .dissociation import Bond

_FARTHER = 2.0  # times as far from the usual as any training atom of its element
_BEYOND_RANGE = 25.0  # kcal/mol
_SHRINKAGE = 0.3


@dataclass(frozen=True)
class Domain:
    """Each element's atoms at a broken bond, before and after, are summed up by a Gaussian in their descriptors."""

    present: np.ndarray  # the atomic numbers that occur anywhere
    numbers: np.ndarray  # and those that occur at a broken bond, for each of which there is a row below
    centres: np.ndarray
    whiteners: np.ndarray
    farthest: np.ndarray
    energies: np.ndarray  # the least and the greatest computed BDE

    @classmethod
    def of(cls, bonds: Sequence[Bond]) -> "Domain":
        atoms = [each for bond in bonds for each in _reacting_atoms(bond)]
        numbers, features = (
            np.array([atomic_numbers[symbol] for symbol, _ in atoms]),
            np.array([row for _, row in atoms]),
        )
        overall, rows = features.std(axis=0) + 1e-6, []
        for number in np.unique(numbers):
            own = features[numbers == number]
            scale = np.hypot(own.std(axis=0), 0.1 * overall)
            standard = (own - own.mean(axis=0)) / scale
            covariance = standard.T @ standard / len(own) + _SHRINKAGE * np.eye(len(scale))
            whitener = np.linalg.inv(np.linalg.cholesky(covariance)) / scale
            distances = np.linalg.norm((own - own.mean(axis=0)) @ whitener.T, axis=1)
            rows.append(
                (number, own.mean(axis=0), whitener.astype(np.float32), max(distances.max(), np.sqrt(len(scale))))
            )
        present = np.unique([atomic_numbers[symbol] for bond in bonds for symbol in bond.species[0].symbols])
        energies = [bond.electronic for bond in bonds]
        numbers, centres, whiteners, farthest = map(np.array, zip(*rows, strict=True))
        return cls(present, numbers, centres, whiteners, farthest, np.array([min(energies), max(energies)]))

    def objection(self, bond: Bond) -> str | None:
        """Why the model cannot correct this bond, if it cannot."""
        if unseen := sorted({s for s in bond.species[0].symbols if atomic_numbers[s] not in self.present}):
            return f"the model has never seen {', '.join(unseen)}"
        if irregularity := bond.irregularity():
            return irregularity
        if not self.energies[0] - _BEYOND_RANGE < bond.electronic < self.energies[1] + _BEYOND_RANGE:
            return f"it is far outside the model's range of {self.energies[0]:.0f} to {self.energies[1]:.0f} kcal/mol"
        for symbol, features in _reacting_atoms(bond):
            if not (rows := np.flatnonzero(self.numbers == atomic_numbers[symbol])).size:
                return f"the model has never seen a bond to {symbol} broken"
            if (
                np.linalg.norm(self.whiteners[rows[0]] @ (features - self.centres[rows[0]]))
                > _FARTHER * self.farthest[rows[0]]
            ):
                return f"its {symbol} atom is far from any that the model was trained on"
        return None


def _reacting_atoms(bond: Bond) -> Iterator[tuple[str, np.ndarray]]:
    """The bond's two atoms in the parent, and the atom with the most spin in each radical."""
    places = [(0, atom) for atom in bond.ends or ()] + [
        (i, int(bond.descriptions[i]["spins"].argmax())) for i in (1, 2)
    ]
    for index, atom in places:
        yield bond.species[index].symbols[atom], bond.descriptions[index]["atoms"][atom]
