"""How far to trust a calibration. The whole fit is repeated on the best trial's forecast, so no SCF is run.

Rows with the same terms, such as a symmetric reaction's two barriers, are one observation: they are held out and
resampled together.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ..datasets.summary import too_few
from .fit import best_weights
from .forecast import Forecast, on_planes
from .functional import WEIGHT_NAMES, Functional
from .loss import Loss
from .objective import errors_of
from .results import Gain, Trust
from .space import Space

COVERAGE = 0.9
_RESAMPLES = {"rmse": 400, "mae": 100}  # a fit of the MAE costs `_MAE_ROUNDS` of the RMSE
_MAE_ROUNDS = 10
_MOST_FOLDS = 40  # up to this many observations, each is left out in turn
_VALUES_AT_ONCE = 2_000_000
_ENOUGH_FOR_OWN_BAR = 10  # rows of a dataset


class Resampling:
    def __init__(self, forecast: Forecast, loss: Loss, space: Space, best: Functional, seed: int) -> None:
        self._forecast, self._loss, self._space, self._best, self._seed = forecast, loss, space, best, seed
        self._planes = forecast.planes(space.pairs)
        self._pair = space.pairs.index(best.pair)
        self._observation = _observations(forecast, loss)
        self._count = int(self._observation.max()) + 1
        self._free = int(space.free.sum())

    def shortage(self) -> str | None:
        """Why the reactions cannot determine the weights, if they cannot."""
        slopes = self._planes[self._pair, self._loss.weights > 0, 1:][:, self._space.free]
        rank = int(np.linalg.matrix_rank(slopes, tol=1e-3)) if self._free else 0
        if rank < self._free or self._count <= max(self._free, 1):
            return too_few(rank if rank < self._free else self._count, self._free)
        return None

    def trust(self, baselines: Mapping[str, np.ndarray]) -> Trust:
        winners, weights = self._bootstrap
        # Percentile intervals are too narrow for few observations, so they are taken as wide as Student's t asks.
        tail = NormalDist().cdf(
            -_student(self._count - self._free) * math.sqrt(self._count / (self._count - self._free))
        )
        ends = np.quantile(weights[:, self._pair], [tail, 1 - tail], axis=0).T.tolist()
        return Trust(
            cross_validated=errors_of(self._held_out, self._loss.weights),
            folds=min(self._count, _MOST_FOLDS),
            resamples=len(winners),
            intervals=dict(zip(WEIGHT_NAMES, map(tuple, ends), strict=True)),
            wins={
                str(self._space.pairs[pair]): n / len(winners) for pair, n in Counter(winners.tolist()).most_common()
            },
            gains=gains(self._forecast, self._held_out, baselines, self._loss, self._seed),
        )

    def half_widths(self, forecast: Forecast, labels: np.ndarray, own_labels: np.ndarray) -> np.ndarray:
        """Of each row's interval for the true value. The labels name these rows' and the training rows' sets.

        A row's scale joins its dataset's cross-validated error with the spread of its value over the bootstrap's fits.
        The cross-validated residuals then say how many scales cover 90% (conformal prediction).
        """
        used = self._loss.weights > 0

        def scales(forecast: Forecast, labels: np.ndarray) -> np.ndarray:
            noise = np.full(len(labels), np.mean(self._held_out[used] ** 2))
            for label in set(labels):
                if (same := used & (own_labels == label)).sum() >= _ENOUGH_FOR_OWN_BAR:
                    noise[labels == label] = np.mean(self._held_out[same] ** 2)
            return np.sqrt(noise + np.vecdot(forecast.table @ self._covariance, forecast.table).clip(min=0) + 1e-12)

        scores = np.sort((np.abs(self._held_out) / scales(self._forecast, own_labels))[used])
        rank = math.ceil(COVERAGE * (len(scores) + 1))
        multiple = scores[rank - 1] if rank <= len(scores) else max(scores[-1], _student(len(scores)))
        return multiple * scales(forecast, labels)

    @cached_property
    def _held_out(self) -> np.ndarray:
        """Each row's residual under the pair and weights that were chosen without it."""
        folds = min(self._count, _MOST_FOLDS)
        fold = (np.random.default_rng(self._seed).permutation(self._count) % folds)[self._observation]
        winners, weights = self._refit(fold != np.arange(folds)[:, None])
        rows = self._planes[winners[fold], np.arange(len(fold))]
        return on_planes(rows[:, None], weights[fold, winners[fold]])[:, 0]

    @cached_property
    def _bootstrap(self) -> tuple[np.ndarray, np.ndarray]:
        return self._refit(_draws(self._observation, _RESAMPLES[self._loss.name], self._seed))

    @cached_property
    def _covariance(self) -> np.ndarray:
        """Of the terms' coefficients, over the bootstrap's winners."""
        winners, weights = self._bootstrap
        chosen = (
            Functional(*self._space.pairs[pair], *each[pair]) for pair, each in zip(winners, weights, strict=True)
        )
        return np.cov([functional.coefficients for functional in chosen], rowvar=False)

    def _refit(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of counts (sets, rows): the best pair, and every pair's weights (sets, pairs, 3)."""
        winners, weights = [], []
        for part in np.array_split(
            counts, min(len(counts), 1 + len(counts) * self._planes[..., 0].size // _VALUES_AT_ONCE)
        ):
            loss = Loss.weighted(self._loss.name, part[:, None] * self._loss.weights)
            weights.append(best_weights(self._planes, loss, self._space, _MAE_ROUNDS))
            winners.append(loss(on_planes(self._planes, weights[-1])).argmin(axis=1))
        return np.concatenate(winners), np.concatenate(weights)


def gains(
    forecast: Forecast, held_out: np.ndarray, baselines: Mapping[str, np.ndarray], loss: Loss, seed: int
) -> dict[str, Gain]:
    """Each baseline's loss less the held-out one, with an interval from resampling both on the same rows."""
    observation = _observations(forecast, loss)
    resampled = Loss.weighted(loss.name, _draws(observation, _RESAMPLES["rmse"], seed) * loss.weights)
    count, found = int(observation.max()) + 1, {}
    for name, residuals in baselines.items():
        value = float(loss(residuals) - loss(held_out))
        spread = float(np.std(resampled(residuals) - resampled(held_out))) * math.sqrt(count / max(count - 1, 1))
        reach = _student(count - 1) * spread if count > 1 else abs(value)
        found[name] = Gain(value=value, low=value - reach, high=value + reach)
    return found


def _observations(forecast: Forecast, loss: Loss) -> np.ndarray:
    """Which observation each row is, from 0. Rows of no weight count for nothing, and join the first."""
    used, observation = loss.weights > 0, np.zeros(len(loss.weights), int)
    observation[used] = np.unique(np.abs(forecast.table[used, 1:]).round(4), axis=0, return_inverse=True)[1].ravel()
    return observation


def _draws(observation: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """How often each row is drawn, (resamples, rows)."""
    count = int(observation.max()) + 1
    return np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), resamples)[:, observation]


def _student(freedom: int) -> float:
    """Student's t for `COVERAGE`, by its series in 1/freedom: loading SciPy would take longer than all this."""
    z, n = NormalDist().inv_cdf((1 + COVERAGE) / 2), max(freedom, 1)
    return (
        z
        + (z**3 + z) / (4 * n)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * n**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * n**3)
    )
