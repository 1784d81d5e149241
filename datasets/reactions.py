"""Every fitting target is a reaction: a weighted sum of species' energies."""

from collections.abc import Mapping
from dataclasses import dataclass

from .species import Species


@dataclass(frozen=True)
class Reaction:
    name: str
    coefficients: Mapping[str, float]  # by species name; products are positive
    reference: float  # kcal/mol
    weight: float = 1.0


@dataclass(frozen=True)
class Dataset:
    name: str
    species: Mapping[str, Species]
    reactions: tuple[Reaction, ...]
