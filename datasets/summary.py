"""A dataset at a glance."""

from collections import Counter
from typing import Self

from pydantic import BaseModel, Field

from .reactions import Dataset
from .species import ELEMENTS

FREE_WEIGHTS = 3


class DatasetSummary(BaseModel):
    id: str = Field(description="What a spec calls it")
    name: str
    reactions: int
    distances: int
    bonds: int
    test_rows: int
    species: int
    most_atoms: int
    elements: list[str]
    subsets: dict[str, int]
    notes: list[str] = Field(description="What was assumed, and what to beware of")

    @classmethod
    def of(cls, dataset: Dataset, id: str) -> Self:
        symbols = {symbol for species in dataset.species.values() for symbol in species.symbols}
        trained = sum(target.split == "train" and target.weight > 0 for target in dataset.targets)
        return cls(
            id=id,
            name=dataset.name,
            reactions=len(dataset.reactions),
            distances=len(dataset.distances),
            bonds=len(dataset.bonds),
            test_rows=sum(target.split == "test" for target in dataset.targets),
            species=len(dataset.species),
            most_atoms=max((len(species.symbols) for species in dataset.species.values()), default=0),
            elements=[symbol for symbol in ELEMENTS if symbol in symbols],
            subsets=Counter(target.subset for target in dataset.targets if target.subset),
            notes=[
                *dataset.notes,
                *([too_few(trained, FREE_WEIGHTS)] if dataset.targets and trained <= FREE_WEIGHTS else []),
            ],
        )


def too_few(independent: int, free: int) -> str:
    return (
        f"Too few independent reactions ({independent}) to determine and check {free} weights: many functionals will "
        "fit equally well, and the error says nothing of other molecules. Add reactions, or fix some weights."
    )
