"""What a user asks for. One model serves the TOML file, the flags, the Python call and the REST body."""

import itertools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..datasets.errors import InputError, choose, unknown
from .functional import CORRELATIONS, EXCHANGES, Functional, Pair
from .level import Level, basis_name

if TYPE_CHECKING:
    from .space import Space

MAX_TRIALS = 2000
DEFAULT_BUDGETS = {"guided": 100, "paper": 55}
LIMITS = {"a0": 1.0, "ax": 2.0, "ac": 2.0}  # from zero to these


def _one_of(kind: str, *known: str) -> BeforeValidator:
    return BeforeValidator(lambda name: choose(kind, name, known) if isinstance(name, str) else name)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _range(value: Any) -> Any:
    return value.split(":") if isinstance(value, str) and ":" in value else value


Exchange = Annotated[str, _one_of("exchange", *EXCHANGES), Field(json_schema_extra={"enum": [*EXCHANGES]})]
Correlation = Annotated[str, _one_of("correlation", *CORRELATIONS), Field(json_schema_extra={"enum": [*CORRELATIONS]})]
Bounds = Annotated[float | tuple[float, float], BeforeValidator(_range)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        settings = {str(key).lower().replace("-", "_"): value for key, value in given.items()}
        if len(settings) < len(given):
            raise InputError("A setting is given twice, in different spellings.")
        for key in settings.keys() - cls.model_fields.keys():
            raise unknown("setting", key, cls.model_fields)
        return settings

    @classmethod
    def of(cls, base: "Spec | Mapping[str, Any] | str | Path | None" = None, /, **changes: Any) -> Self:
        """From a spec, a mapping or a TOML file's path, with `changes` on top. Raises `InputError`."""
        if isinstance(base, str | Path):
            base = _read_toml(Path(base))
        settings = base.model_dump(exclude_unset=True) if isinstance(base, Spec) else base or {}
        try:
            return cls.model_validate({k: v for k, v in settings.items() if k.lower() not in changes} | changes)
        except ValidationError as error:
            raise InputError(" ".join(problems(error.errors()).values())) from None


def problems(errors: Any) -> dict[str, str]:
    """Pydantic's errors as one sentence for each setting."""
    found = {}
    for error in errors:
        setting = next((part for part in error["loc"] if isinstance(part, str)), "")
        if error["type"] == "value_error":
            message = error["msg"].removeprefix("Value error, ")
        elif error["type"] == "missing":
            message = f"{setting}: a value is needed."
        else:
            message = f"{setting or 'The settings'}: {error['msg'].lower()}, not {ascii(error['input'])[:60]}."
        found.setdefault(str(setting), message)
    return found


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None


class LevelSpec(Spec):
    name: str = Field("", max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$", description="A name to find it by")
    basis: Annotated[str, AfterValidator(basis_name)] = Field("6-31G(d)", description="Basis set")
    cartesian: bool | None = Field(None, description="Cartesian d functions; by default only for 6-31G and the like")
    grid: int = Field(3, ge=0, le=9, description="PySCF's grid level")

    @property
    def level(self) -> Level:
        return Level.of(self.basis, self.grid, self.cartesian)

    @property
    def subject(self) -> str:
        """What the job works on, for a list of jobs."""
        return ""

    def requirements(self) -> list[tuple[str, Level]]:
        """Each dataset that the job needs, with a level at which it will be computed."""
        return []


class DataSpec(LevelSpec):
    dataset: str = Field("g1", description="A built-in set: g1, g2-1, g2-97 or dbh24")

    @property
    def subject(self) -> str:
        return self.dataset

    def requirements(self) -> list[tuple[str, Level]]:
        return [(self.dataset, self.level)]


class EvaluationSpec(DataSpec):
    exchange: Exchange = Field(description=f"One of {', '.join(EXCHANGES)}")
    correlation: Correlation = Field(description=f"One of {', '.join(CORRELATIONS)}")
    a0: float = Field(ge=0, le=LIMITS["a0"], description="Weight of exact exchange")
    ax: float = Field(ge=0, le=LIMITS["ax"], description="Weight of GGA exchange")
    ac: float = Field(ge=0, le=LIMITS["ac"], description="Weight of GGA correlation")

    @property
    def functional(self) -> Functional:
        return Functional(self.exchange, self.correlation, self.a0, self.ax, self.ac)


class SurveySpec(DataSpec):
    exchange: Annotated[list[Exchange], BeforeValidator(_listed)] = Field(
        [], description=f"Allowed exchanges; all by default: {', '.join(EXCHANGES)}"
    )
    correlation: Annotated[list[Correlation], BeforeValidator(_listed)] = Field(
        [], description=f"Allowed correlations; all by default: {', '.join(CORRELATIONS)}"
    )
    a0: Bounds = Field((0.0, 1.0), description="Weight of exact exchange: a fixed value, or bounds LOW:HIGH")
    ax: Bounds = Field((0.0, 1.0), description="Weight of GGA exchange: a fixed value, or bounds LOW:HIGH")
    ac: Bounds = Field((0.0, 1.0), description="Weight of GGA correlation: a fixed value, or bounds LOW:HIGH")
    loss: Annotated[Literal["rmse", "mae"], _one_of("loss", "rmse", "mae")] = Field("rmse", description="rmse or mae")
    kappa: float = Field(1.96, ge=0, le=100, description="Standard deviations in the confidence bound")
    tolerance: float = Field(0.01, gt=0, description="Stop when no bound beats the best by this, in kcal/mol")
    seed: int = Field(0, ge=0, lt=2**31, description="Seed of the search")

    @field_validator("a0", "ax", "ac")
    @classmethod
    def _possible_bounds(cls, bounds: float | tuple[float, float], info: ValidationInfo) -> Any:
        name = str(info.field_name)
        low, high = _ends(bounds)
        if low > high:
            raise InputError(f"The bounds of {name} run from {low:g} down to {high:g}. Give the lower one first.")
        if low < 0 or high > LIMITS[name]:
            raise InputError(f"{name} must lie between 0 and {LIMITS[name]:g}, not at {low if low < 0 else high:g}.")
        return bounds

    @property
    def space(self) -> "Space":
        import numpy as np

        from .space import Space

        exchanges = [name for name in EXCHANGES if name in self.exchange or not self.exchange]
        correlations = [name for name in CORRELATIONS if name in self.correlation or not self.correlation]
        lower, upper = np.array([_ends(self.a0), _ends(self.ax), _ends(self.ac)]).T
        return Space(tuple(itertools.starmap(Pair, itertools.product(exchanges, correlations))), lower, upper)


class CampaignSpec(SurveySpec):
    strategy: Annotated[Literal["guided", "paper"], _one_of("strategy", *DEFAULT_BUDGETS)] = Field(
        "guided", description="guided, or paper for the published method"
    )
    budget: int | None = Field(
        None, ge=1, le=MAX_TRIALS, description="Most trials in a search, baselines apart; 100 for guided, 55 for paper"
    )
    repeats: int = Field(1, ge=1, le=100, description="Searches to run, from consecutive seeds")

    @model_validator(mode="after")
    def _within_the_limit(self) -> Self:
        if self.trials * self.repeats > MAX_TRIALS:
            raise InputError(f"{self.repeats} repeats of {self.trials} trials pass the limit of {MAX_TRIALS} trials.")
        return self

    @property
    def trials(self) -> int:
        return self.budget or DEFAULT_BUDGETS[self.strategy]


def _ends(bounds: float | tuple[float, float]) -> tuple[float, float]:
    return bounds if isinstance(bounds, tuple) else (bounds, bounds)
