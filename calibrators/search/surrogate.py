"""A Gaussian process over (a0, aX, aC, exchange, correlation) whose prior mean is one sweep's forecast.

It models each reaction's residual, with one kernel for all, and so learns what the forecast misses. The residuals
are smooth and nearly linear in the weights, which their RMSE or MAE is not.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from ..forecast import Forecast
from ..functional import Pair
from ..loss import Loss
from .trial import Trial

_NOISE = 1e-3  # kcal/mol, from the SCF's convergence
_LENGTHS = 2.0 ** np.arange(-2, 6)  # of the Matern 5/2 kernel over the weights
_LIKENESSES = (0.3, 0.7, 0.9, 0.99)  # the correlation between two exchanges, or between two correlations
_INDEPENDENT_REACTIONS = 3  # reactions miss alike, so the likelihood counts them as this many


class Surrogate:
    def __init__(self, prior: Forecast, trials: Sequence[Trial], loss: Loss) -> None:
        self._prior, self._loss = prior, loss
        seen = [(trial.functional, trial.forecast) for trial in trials if trial.forecast]
        self._pairs = np.array([functional.pair for functional, _ in seen])
        self._weights = np.array([functional.weights for functional, _ in seen])
        misses = np.array([own.residuals(functional) - prior.residuals(functional) for functional, own in seen])
        self._informative = max(len(seen) - 1, 1)  # the forecast is exact at its own trial
        gram = (misses * loss.weights) @ misses.T
        nugget = np.clip(_NOISE**2 / max(gram.diagonal().mean(), _NOISE**2), 1e-10, 1e-2) * np.eye(len(seen))
        separation = self._separation(self._pairs[:, None], self._weights[:, None])

        def cholesky(length: float, likeness: float) -> np.ndarray:
            return np.linalg.cholesky(_kernel(*separation, length, likeness)[:, 0] + nugget)

        def log_posterior(setting: tuple[float, float]) -> float:
            factor = cholesky(*setting)
            fit = np.trace(np.linalg.solve(factor, np.linalg.solve(factor, gram).T)) + _NOISE**2
            likelihood = -self._informative * np.log(fit) / 2 - np.log(factor.diagonal()).sum()
            return _INDEPENDENT_REACTIONS * likelihood - np.log(setting[0]) ** 2 / 2 - (setting[1] - 0.7) ** 2

        self._setting = max(itertools.product(_LENGTHS, _LIKENESSES), key=log_posterior)
        self._whiten = np.linalg.inv(cholesky(*self._setting))
        self._white_misses = self._whiten @ misses

    def _separation(self, pairs: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each trial: the distance in weights, and the number of codes that differ."""
        distance = np.linalg.norm(weights[..., None, :] - self._weights, axis=-1)
        return distance, (pairs[..., None, :] != self._pairs).sum(axis=-1)

    def _white_covariance(self, pairs: Sequence[Pair], weights: np.ndarray) -> np.ndarray:
        return _kernel(*self._separation(np.array(pairs)[:, None], weights), *self._setting) @ self._whiten.T

    def residuals(self, pairs: Sequence[Pair], weights: np.ndarray) -> np.ndarray:
        """The posterior mean, (pairs, points, reactions), at weights (pairs, points, 3)."""
        planes = self._prior.planes(pairs).swapaxes(1, 2)
        return planes[:, :1] + weights @ planes[:, 1:] + self._white_covariance(pairs, weights) @ self._white_misses

    def loss(self, pairs: Sequence[Pair], weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss of the mean residuals and its standard deviation, each (pairs, points).

        The deviation is linearised. The loss is convex in the residuals, so a lower bound from it errs low.
        """
        residuals = self.residuals(pairs, weights)
        slope = self._loss.gradient(residuals)
        # The misses' covariance between reactions is estimated from few trials: average it with its diagonal.
        together = ((slope @ self._white_misses.T) ** 2).sum(axis=-1)
        apart = slope**2 @ (self._white_misses**2).sum(axis=0)
        unexplained = np.maximum(1 - (self._white_covariance(pairs, weights) ** 2).sum(axis=-1), 0)
        return self._loss(residuals), np.sqrt(unexplained * (together + apart) / (2 * self._informative))


def _kernel(distance: np.ndarray, differing: np.ndarray, length: float, likeness: float) -> np.ndarray:
    scaled = np.sqrt(5) * distance / length
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled) * likeness**differing
