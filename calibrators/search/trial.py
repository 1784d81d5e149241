"""What a search knows of a functional that it has tried."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..forecast import Forecast
from ..functional import Functional

FAILURE_RADIUS = 0.05  # in weights: no trial goes this near to one that failed


@dataclass(frozen=True)
class Trial:
    functional: Functional
    forecast: Forecast | None  # None if an SCF did not converge
    loss: float = math.inf

    @property
    def residuals(self) -> np.ndarray:
        """The self-consistent ones, of a trial that succeeded."""
        assert self.forecast
        return self.forecast.residuals(self.functional)


def is_spent(functional: Functional, trials: Sequence[Trial]) -> bool:
    """Whether it has been tried, or lies next to a trial that failed."""
    return any(
        math.dist(trial.functional.weights, functional.weights) <= (0 if trial.forecast else FAILURE_RADIUS)
        for trial in trials
        if trial.functional.pair == functional.pair
    )
