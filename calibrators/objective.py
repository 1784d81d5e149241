"""A dataset's residuals as a function of the functional: reactions in kcal/mol, then bond lengths in picometres."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..datasets.combine import groups
from ..datasets.reactions import Dataset, Distance, Reaction
from ..datasets.units import KCAL_PER_HARTREE, PICOMETRES_PER_ANGSTROM
from .forecast import Forecast
from .functional import HARTREE, TERMS, Functional
from .lengths import Lengths
from .level import Level
from .loss import Loss, LossName
from .results import Errors, SetErrors, TargetResult
from .runtime import Runtime
from .solution import Solution
from .sweeps import Sweeper

_UNITS = {Reaction: "kcal/mol", Distance: "pm"}


class Objective:
    def __init__(
        self, dataset: Dataset, level: Level, runtime: Runtime, loss: LossName = "rmse", repeated: bool = True
    ) -> None:
        self.dataset, self.level, self.runtime = dataset, level, runtime
        self.loss = Loss.weighted(loss, np.array([target.weight for target in dataset.targets]))
        self.unit = " and ".join(dict.fromkeys(_UNITS[type(target)] for target in dataset.targets))
        self._sweeper = Sweeper(dataset.having(dataset.reactions).species.values(), level, runtime, repeated)
        self._lengths = Lengths(dataset, level, runtime)
        self._scales = np.array([1.0] * len(dataset.reactions) + [PICOMETRES_PER_ANGSTROM] * len(dataset.distances))

    def __call__(self, functional: Functional, stage: str) -> Forecast:
        rows = []
        if self.dataset.reactions:
            solutions = self.solutions(functional, stage)
            for reaction in self.dataset.reactions:
                rows.append(
                    KCAL_PER_HARTREE * sum(n * solutions[name].terms for name, n in reaction.coefficients.items())
                )
        if self.dataset.distances:
            rows.extend(self._lengths.table(functional, stage))
        table = np.array(rows)
        table[:, TERMS.index(HARTREE)] -= [target.reference for target in self.dataset.targets]
        return Forecast(table * self._scales[:, None])

    def solutions(self, functional: Functional, stage: str) -> dict[str, Solution]:
        """Of the reactions' species. After a sweep at this functional they are only looked up."""
        return self._sweeper.sweep(functional, stage)

    def spin_squares(self, solutions: Mapping[str, Solution]) -> dict[str, float]:
        species = self.dataset.species
        return {name: float(each.spin_square) for name, each in solutions.items() if species[name].multiplicity > 1}

    def errors(self, residuals: np.ndarray) -> Errors:
        return errors_of(residuals, self.loss.weights)

    def breakdown(
        self, residuals: np.ndarray, baselines: Mapping[str, np.ndarray], half_widths: np.ndarray | None = None
    ) -> dict[str, Any]:
        """The fields of a `Breakdown`."""
        rows = []
        for row, (target, scale) in enumerate(zip(self.dataset.targets, self._scales, strict=True)):
            computed = target.reference + residuals[row] / scale
            ends = [None] * 2 if half_widths is None else computed + np.array([-1, 1]) * half_widths[row] / scale
            given = {field: getattr(target, field) for field in ("name", "dataset", "reference", "weight")}
            rows.append(TargetResult(**given, computed=computed, low=ends[0], high=ends[1]))
        sets = [
            SetErrors(
                name=name,
                unit=_UNITS[kind],
                count=len(members),
                baselines={
                    label: errors_of(each[members], self.loss.weights[members]) for label, each in baselines.items()
                },
                **errors_of(residuals[members], self.loss.weights[members]).model_dump(),
            )
            for (name, kind), members in groups(self.dataset).items()
        ]
        count = len(self.dataset.reactions)
        return {"reactions": rows[:count], "distances": rows[count:], "sets": sets}


def errors_of(residuals: np.ndarray, weights: np.ndarray) -> Errors:
    loss = Loss.weighted("rmse", weights if weights.any() else weights + 1)
    return Errors(rmse=float(loss.rmse(residuals)), mae=float(loss.mae(residuals)))
