"""GP-UCB with the frozen-density forecast as the prior mean. For a minimum, the bound is the lower one."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..fit import best_weights
from ..functional import Functional
from ..loss import Loss
from ..space import Space
from .surrogate import Surrogate
from .trial import Trial, is_spent

_POLISH = 0.01  # of the tolerance: once nothing is left to explore, a likely gain this small is still collected
_STEP = 1e-3  # in weights, for slopes by finite difference
_SAMPLES = 64  # for each pair, in each round of the search for the lowest bound


@dataclass(frozen=True)
class Guided:
    space: Space
    loss: Loss
    kappa: float
    tolerance: float  # kcal/mol
    seed: int

    def surrogate(self, trials: Sequence[Trial]) -> Surrogate:
        """The forecast is that of the best allowed trial, as its densities are nearest to those that matter."""
        anchor = min(trials, key=lambda trial: (not trial.forecast, trial.functional not in self.space, trial.loss))
        assert anchor.forecast
        return Surrogate(anchor.forecast, trials, self.loss)

    def propose(self, trials: Sequence[Trial]) -> Functional | None:
        """The point of lowest bound, or None when no bound beats the best trial by more than the tolerance."""
        surrogate = self.surrogate(trials)
        best = min((trial.loss for trial in trials if trial.functional in self.space), default=np.inf)
        optima, planes = self.expected_optima(surrogate)
        points, bounds = self._lowest_bounds(surrogate, optima, planes, np.random.default_rng([self.seed, len(trials)]))
        if explored := self._first_fresh(points, bounds, best - self.tolerance, trials):
            return explored
        expected, _ = surrogate.loss(self.space.pairs, optima[:, None])
        return self._first_fresh(optima[:, None], expected, best - _POLISH * self.tolerance, trials)

    def expected_optima(self, surrogate: Surrogate) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's best weights under the posterior mean, by Gauss-Newton steps, and its residuals' plane there."""
        pairs = self.space.pairs
        weights = np.tile((self.space.lower + self.space.upper) / 2, (len(pairs), 1))
        planes = np.empty(0)
        for _ in range(4):
            residuals = surrogate.residuals(pairs, weights[:, None] + _STEP * np.eye(4)[:, 1:])
            slopes = (residuals[:, 1:] - residuals[:, :1]) / _STEP
            planes = np.concatenate([residuals[:, :1] - weights[:, None] @ slopes, slopes], axis=1).swapaxes(1, 2)
            weights = best_weights(planes, self.loss, self.space)
        return weights, planes

    def _lowest_bounds(
        self, surrogate: Surrogate, optima: np.ndarray, planes: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points (pairs, n, 3) and their bounds: all over the box, then ever nearer to each pair's lowest."""
        space = self.space

        def bounds_at(points: np.ndarray) -> np.ndarray:
            mean, deviation = surrogate.loss(space.pairs, points)
            return mean - self.kappa * deviation

        corners = np.array(list(itertools.product(*zip(space.lower, space.upper, strict=True))))
        spread = np.vstack([corners, rng.uniform(space.lower, space.upper, (_SAMPLES, 3))])
        points = np.concatenate([optima[:, None], np.broadcast_to(spread, (len(optima), *spread.shape))], axis=1)
        bounds = bounds_at(points)
        # The loss is a narrow valley, so steps are shaped to change the residuals by equal amounts.
        slopes = planes[..., 1:] * space.free
        curvatures, axes = np.linalg.eigh(slopes.swapaxes(1, 2) * self.loss.weights @ slopes)
        shape = (axes / np.sqrt(curvatures + 1)[:, None]).swapaxes(1, 2)
        for widest in (3.0, 1.0, 0.3):  # kcal/mol
            steps = rng.standard_normal((_SAMPLES, 3)) * np.geomspace(widest / 30, widest, _SAMPLES)[:, None]
            centres = points[np.arange(len(points)), bounds.argmin(axis=1)]
            near = np.clip(centres[:, None] + steps @ shape, space.lower, space.upper)
            points, bounds = np.concatenate([points, near], axis=1), np.hstack([bounds, bounds_at(near)])
        return points, bounds

    def _first_fresh(
        self, points: np.ndarray, values: np.ndarray, ceiling: float, trials: Sequence[Trial]
    ) -> Functional | None:
        """The untried point of lowest value, if that is under the ceiling."""
        for pair, point in zip(*np.unravel_index(np.argsort(values, axis=None), values.shape), strict=True):
            if values[pair, point] >= ceiling:
                break
            functional = self.space.functional(self.space.pairs[pair], points[pair, point])
            if not is_spent(functional, trials):
                return functional
        return None
