"""What calibrations, evaluations and surveys report. Errors and reaction energies are in kcal/mol."""

import dataclasses
from importlib.metadata import version
from typing import Literal, Self

from pydantic import BaseModel, Field, computed_field

from ..datasets.reactions import Energy
from .functional import Functional
from .level import Level
from .loss import LossName


class Progress(BaseModel):
    stage: str
    done: int = Field(description="Steps of this stage that are finished, such as species in a sweep")
    total: int
    seconds_left: float | None = Field(default=None, description="For the whole job; a rough guess, where one is made")


class Errors(BaseModel):
    rmse: float
    mae: float


class FunctionalResult(BaseModel):
    exchange: str
    correlation: str
    a0: float
    ax: float
    ac: float

    @staticmethod
    def describing(functional: Functional) -> "FunctionalResult":
        return FunctionalResult(**dataclasses.asdict(functional))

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


class TargetResult(BaseModel):
    """A reaction in kcal/mol, or a bond length in angstrom."""

    name: str
    dataset: str = ""
    reference: float
    computed: float
    weight: float = 1.0
    low: float | None = Field(default=None, description="With `high`, a 90% interval for the true value")
    high: float | None = None

    @computed_field
    @property
    def error(self) -> float:
        return self.computed - self.reference


class SetErrors(Errors):
    """On one of several datasets, or on a subset."""

    name: str
    unit: str
    count: int
    baselines: dict[str, Errors]


class Breakdown(BaseModel):
    reactions: list[TargetResult]
    distances: list[TargetResult]
    sets: list[SetErrors]


class Gain(BaseModel):
    """How much lower the held-out loss is than a baseline's, with a 90% interval."""

    value: float
    low: float
    high: float

    @computed_field
    @property
    def within_noise(self) -> bool:
        return self.low <= 0 <= self.high


class Trust(BaseModel):
    cross_validated: Errors = Field(description="With the pair and the weights chosen inside each fold")
    folds: int
    resamples: int
    intervals: dict[str, tuple[float, float]] = Field(description="90% bootstrap intervals of the best pair's weights")
    wins: dict[str, float] = Field(description="The share of resamples in which each pair is best")
    gains: dict[str, Gain]


class HeldOut(Errors, Breakdown):
    """Self-consistent errors on a test set that the search never saw."""

    dataset: str
    unit: str
    baselines: dict[str, Errors]
    gains: dict[str, Gain]


class Settings(BaseModel):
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


class PairOutlook(BaseModel):
    exchange: str
    correlation: str
    loss: float
    confirmed: bool = Field(description="Whether the loss is a trial's, and not a prediction")


class Contours(BaseModel):
    """One pair's expected loss and its standard deviation, each a row for each y."""

    exchange: str
    correlation: str
    axes: tuple[str, str]
    x: list[float]
    y: list[float]
    loss: list[list[float]]
    deviation: list[list[float]]


class Landscape(BaseModel):
    unit: str
    pairs: list[PairOutlook]
    contours: Contours | None


class BondResult(BaseModel):
    """In kcal/mol. With no `corrected` value, or no `dft` value either, `note` says why."""

    name: str
    dft: float | None = None
    corrected: float | None = None
    low: float | None = Field(default=None, description="With `high`, a 90% interval")
    high: float | None = None
    reference: float | None = None
    atoms: list[tuple[int, int]] = Field(default=[], description="The bond and its equivalents, counted from 1")
    fragments: list[str] = []
    note: str | None = None


class BdePrediction(BaseModel):
    kind: Literal["bde-prediction"] = "bde-prediction"
    energy: Energy = Field(description="electronic, with no zero-point or thermal part; or enthalpy, at 298 K")
    settings: Settings
    functional: FunctionalResult
    model: str
    bonds: list[BondResult] = Field(description="Weakest first")
    calculations: int


class ModelCard(BaseModel):
    """What a bond-energy model is."""

    format: Literal[1] = 1  # it covers the descriptors' definitions too
    method: str
    functional: FunctionalResult
    settings: Settings
    energy: Energy
    bonds: int
    held_out: Errors
    reach: float  # a 90% interval's half-width in kcal/mol, for each unit of doubt
    credit: str = ""


class MethodErrors(BaseModel):
    method: str
    training: Errors
    held_out: Errors = Field(description="In folds by parent molecule, with all selection inside each fold")
    y_no_training: Errors | None = Field(description="The same, on the bonds that lose NO")
    y_no_held_out: Errors | None


class BdeTraining(BaseModel):
    kind: Literal["bde-training"] = "bde-training"
    energy: Energy
    settings: Settings
    functional: FunctionalResult
    model: str = Field(description="The id under which the model is kept")
    method: str
    folds: int
    methods: list[MethodErrors]
    coverage: float = Field(description="Of held-out 90% intervals, each sized on the other folds")
    ranking: dict[str, float] = Field(description="Each descriptor's mean impact value in kcal/mol, largest first")
    bonds: list[BondResult] = Field(description="With held-out corrections")
    calculations: int


class SearchResult(BaseModel):
    settings: Settings
    loss: LossName
    unit: str = Field(description="Of the errors. A bond length's picometre counts as much as a kcal/mol")
    baselines: dict[str, Errors]
    sweeps: int = Field(description="All of them, the baselines' and the test set's too")
    calculations: int = Field(description="The species' calculations that were run, not found in the store")
    notes: list[str] = Field(description="What was assumed, and what looks wrong")


class Transfer(BaseModel):
    """The calibrated functional in another basis."""

    settings: Settings
    transferred: Scored
    baselines: dict[str, Errors]
    best: Scored | None = Field(description="If the calibration went on in this basis")
    test: HeldOut | None


class Calibration(SearchResult, Breakdown):
    kind: Literal["calibration"] = "calibration"
    best: Scored
    pyscf_xc: str
    on_bounds: list[str] = Field(description="Free weights that sit on a bound")
    stopped: Literal["converged", "budget"]
    trust: Trust | None = Field(description="None where there are too few reactions")
    test: HeldOut | None
    transfer: Transfer | None
    bde: BdeTraining | None = Field(description="The bond-energy correction for this functional, if one was asked for")
    repeats: list[Scored] = Field(description="The best of each repeat, in order of seed")
    spin_square: dict[str, float] = Field(description="<S^2> of each open shell")
    trials: list[TrialRecord]


class Survey(SearchResult):
    kind: Literal["survey"] = "survey"
    pairs: list[Scored] = Field(description="Each pair's optimum, best first")
    failures: dict[str, str] = Field(description="The pairs for which no trial converged, with the cause")


class Evaluation(Errors, Breakdown):
    kind: Literal["evaluation"] = "evaluation"
    settings: Settings
    functional: FunctionalResult
    unit: str
    notes: list[str]
    species: dict[str, float] = Field(description="Total energies in hartree")
    spin_square: dict[str, float] = Field(description="<S^2> of each open shell")
