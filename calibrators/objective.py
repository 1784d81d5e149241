"""A dataset's reactions as a function of the functional."""

from collections.abc import Mapping

import numpy as np

from ..datasets.reactions import Dataset
from ..datasets.units import KCAL_PER_HARTREE
from .forecast import Forecast
from .functional import HARTREE, TERMS, Functional
from .loss import Loss, LossName
from .results import Errors, ReactionResult
from .solution import Solution
from .sweeps import Sweeper


class Objective:
    def __init__(self, dataset: Dataset, sweeper: Sweeper, loss: LossName = "rmse") -> None:
        self.dataset, self.sweeper = dataset, sweeper
        self.loss = Loss.weighted(loss, np.array([reaction.weight for reaction in dataset.reactions]))

    def __call__(self, functional: Functional, stage: str) -> Forecast:
        return self.forecast(self.sweeper.sweep(functional, stage))

    def forecast(self, solutions: Mapping[str, Solution]) -> Forecast:
        reactions = self.dataset.reactions
        table = np.array(
            [sum(n * solutions[name].terms for name, n in each.coefficients.items()) for each in reactions]
        )
        table *= KCAL_PER_HARTREE
        table[:, TERMS.index(HARTREE)] -= [each.reference for each in reactions]
        return Forecast(table)

    def errors(self, residuals: np.ndarray) -> Errors:
        return Errors(rmse=float(self.loss.rmse(residuals)), mae=float(self.loss.mae(residuals)))

    def reactions(self, residuals: np.ndarray) -> list[ReactionResult]:
        return [
            ReactionResult(
                name=each.name, reference=each.reference, computed=each.reference + residual, weight=each.weight
            )
            for each, residual in zip(self.dataset.reactions, residuals.tolist(), strict=True)
        ]
