"""What calibrations, evaluations and surveys report. Errors and reaction energies are in kcal/mol."""

import dataclasses
from importlib.metadata import version
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, computed_field

from .functional import Functional
from .level import Level
from .loss import LossName


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Progress(Model):
    stage: str
    done: int = Field(description="Steps of this stage that are finished, such as species in a sweep")
    total: int


class Errors(Model):
    rmse: float
    mae: float


class FunctionalResult(Model):
    exchange: str
    correlation: str
    a0: float
    ax: float
    ac: float

    @property
    def functional(self) -> Functional:
        return Functional(self.exchange, self.correlation, self.a0, self.ax, self.ac)


class Scored(Errors, FunctionalResult):
    """A functional and its self-consistent errors."""

    @classmethod
    def of(cls, functional: Functional, errors: Errors) -> Self:
        return cls(**dataclasses.asdict(functional), **errors.model_dump())


class TrialRecord(FunctionalResult):
    number: int = Field(description="From 1; the baselines come first")
    label: str = Field(description="A baseline's name, or the search that proposed it")
    allowed: bool = Field(description="Whether it lies among the functionals that the search may choose")
    rmse: float | None = None
    mae: float | None = None
    failure: str | None = None


class ReactionResult(Model):
    name: str
    reference: float
    computed: float
    weight: float = 1.0

    @computed_field
    @property
    def error(self) -> float:
        return self.computed - self.reference


class Settings(Model):
    """What reproduces a result."""

    dataset: str
    basis: str
    cartesian: bool
    grid: int
    versions: dict[str, str]

    @classmethod
    def of(cls, dataset: str, level: Level) -> Self:
        versions = {package: version(package) for package in ("xctune", "pyscf", "ase", "numpy")}
        return cls(dataset=dataset, **dataclasses.asdict(level), versions=versions)

    @property
    def level(self) -> Level:
        return Level(self.basis, self.cartesian, self.grid)


class SearchResult(Model):
    settings: Settings
    loss: LossName
    baselines: dict[str, Errors]
    sweeps: int = Field(description="All of them, the baselines' too")
    calculations: int = Field(description="The SCFs that were run, not found in the store")


class Calibration(SearchResult):
    kind: Literal["calibration"] = "calibration"
    best: Scored
    pyscf_xc: str
    on_bounds: list[str] = Field(description="Free weights that sit on a bound")
    stopped: Literal["converged", "budget"]
    repeats: list[Scored] = Field(description="The best of each repeat, in order of seed")
    reactions: list[ReactionResult]
    spin_square: dict[str, float] = Field(description="<S^2> of each open shell")
    trials: list[TrialRecord]


class Survey(SearchResult):
    kind: Literal["survey"] = "survey"
    pairs: list[Scored] = Field(description="Each pair's optimum, best first")
    failures: dict[str, str] = Field(description="The pairs for which no trial converged, with the cause")


class Evaluation(Errors):
    kind: Literal["evaluation"] = "evaluation"
    settings: Settings
    functional: FunctionalResult
    reactions: list[ReactionResult]
    species: dict[str, float] = Field(description="Total energies in hartree")
    spin_square: dict[str, float] = Field(description="<S^2> of each open shell")
