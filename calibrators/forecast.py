"""At a frozen density each residual is linear in the weights, so one sweep forecasts every pair at every point."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .functional import Functional, Pair


@dataclass(frozen=True)
class Forecast:
    """The residuals that one sweep's densities give."""

    table: np.ndarray  # (reactions, TERMS) in kcal/mol, with each reference taken from the constant term

    def residuals(self, functional: Functional) -> np.ndarray:
        return self.table @ functional.coefficients

    def planes(self, pairs: Sequence[Pair]) -> np.ndarray:
        """(pairs, reactions, 4): each residual is its row times (1, a0, aX, aC)."""
        return self.table @ np.array([_coefficient_plane(pair) for pair in pairs])


@cache
def _coefficient_plane(pair: Pair) -> np.ndarray:
    origin, *units = (np.array(Functional(*pair, *weights).coefficients) for weights in np.eye(4)[:, 1:].tolist())
    return np.column_stack([origin, *(unit - origin for unit in units)])


def on_planes(planes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Residuals, (..., reactions), on planes (..., reactions, 4) at weights (..., 3)."""
    return planes[..., 0] + (planes[..., 1:] @ weights[..., None])[..., 0]
