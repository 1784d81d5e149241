"""What a functional is fitted to: reactions, each a weighted sum of species' energies, and bond lengths."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from .errors import choose
from .species import Species

Split = Literal["train", "test"]
Energy = Literal["electronic", "enthalpy"]  # with no zero-point or thermal part, or at 298 K


@dataclass(frozen=True)
class Reaction:
    name: str
    coefficients: Mapping[str, float]  # by species name; products are positive
    reference: float  # kcal/mol
    weight: float = 1.0
    split: Split = "train"
    subset: str = ""
    dataset: str = ""  # which of several merged sets it came from

    @property
    def members(self) -> Iterable[str]:
        return self.coefficients

    @property
    def equation(self) -> str:
        def side(sign: int) -> str:
            terms = ((name, sign * n) for name, n in self.coefficients.items() if sign * n > 0)
            return " + ".join(name if n == 1 else f"{n:g} {name}" for name, n in terms)

        return f"{side(-1)} -> {side(1)}"


@dataclass(frozen=True)
class Distance:
    """Between two atoms of a species, once its geometry is optimised."""

    name: str
    species: str
    atoms: tuple[int, int]  # from 0
    reference: float  # angstrom
    weight: float = 1.0
    split: Split = "train"
    subset: str = ""
    dataset: str = ""  # which of several merged sets it came from

    @property
    def members(self) -> Iterable[str]:
        return (self.species,)


@dataclass(frozen=True)
class SmilesBond:
    """A bond's dissociation energy, in a molecule whose geometry is still to be found."""

    name: str
    smiles: str
    bond: str
    reference: float  # kcal/mol


Target = Reaction | Distance


@dataclass(frozen=True)
class Dataset:
    name: str
    species: Mapping[str, Species]
    reactions: tuple[Reaction, ...]
    distances: tuple[Distance, ...] = ()
    notes: tuple[str, ...] = ()  # what its reader assumed
    bonds: tuple[SmilesBond, ...] = ()
    energy: Energy | None = None  # what its references are, if it says

    @property
    def targets(self) -> tuple[Target, ...]:
        return (*self.reactions, *self.distances)

    @property
    def subsets(self) -> list[str]:
        return list(dict.fromkeys(target.subset for target in self.targets if target.subset))

    def having(self, targets: Iterable[Target]) -> "Dataset":
        """With these targets in place of its own, and only the species that they need."""
        targets = list(targets)
        return dataclasses.replace(
            self,
            species={name: self.species[name] for target in targets for name in target.members},
            reactions=tuple(each for each in targets if isinstance(each, Reaction)),
            distances=tuple(each for each in targets if isinstance(each, Distance)),
        )

    def select(self, subsets: Iterable[str]) -> "Dataset":
        if not (chosen := [choose(f"subset of {self.name}", name, self.subsets) for name in subsets]):
            return self
        selected = self.having(target for target in self.targets if target.subset in chosen)
        return dataclasses.replace(selected, name=f"{self.name}:{','.join(chosen)}")
