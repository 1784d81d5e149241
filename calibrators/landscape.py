"""A search's view of the loss, for people to look at."""

from collections.abc import Sequence

import numpy as np

from .functional import WEIGHT_NAMES
from .loss import Loss
from .results import Contours, Landscape, PairOutlook
from .search.guided import Guided
from .search.trial import Trial
from .space import Space

_POINTS = 33  # along each axis
_TRIALS_USED = 60  # the best ones
_CONFIRMED_WITHIN = 0.02  # kcal/mol


def landscape(trials: Sequence[Trial], space: Space, loss: Loss, unit: str) -> Landscape:
    """From the guided strategy's Gaussian process, whichever strategy made the trials."""
    solved = sorted((trial for trial in trials if trial.forecast), key=lambda trial: trial.loss)
    strategy = Guided(space, loss, kappa=0, tolerance=0, seed=0)
    surrogate = strategy.surrogate(solved[:_TRIALS_USED])
    optima, planes = strategy.expected_optima(surrogate)
    expected = surrogate.loss(space.pairs, optima[:, None])[0][:, 0]
    allowed, pairs = [trial for trial in solved if trial.functional in space], []
    for pair, forecast in zip(space.pairs, expected.tolist(), strict=True):
        tried = next((trial.loss for trial in allowed if trial.functional.pair == pair), np.inf)
        is_confirmed = tried <= forecast + _CONFIRMED_WITHIN
        pairs.append(PairOutlook(**pair._asdict(), loss=tried if is_confirmed else forecast, confirmed=is_confirmed))
    if space.free.sum() < 2:
        return Landscape(unit=unit, pairs=pairs, contours=None)

    best = int(np.argmin([each.loss for each in pairs]))
    first, second, third = np.argsort(~space.free, kind="stable").tolist()
    xs, ys = (np.linspace(space.lower[axis], space.upper[axis], _POINTS) for axis in (first, second))
    points = np.zeros((_POINTS, _POINTS, 3))
    points[..., first], points[..., second] = np.meshgrid(xs, ys)
    # The third weight takes its least-squares value at each point.
    pull = loss.weights * planes[best, :, 1 + third] @ planes[best]
    free_value = -(pull[0] + points @ pull[1:]) / max(pull[1 + third], 1e-12)
    points[..., third] = free_value.clip(space.lower[third], space.upper[third])
    mean, deviation = (
        each.reshape(_POINTS, _POINTS) for each in surrogate.loss([space.pairs[best]], points.reshape(1, -1, 3))
    )
    contours = Contours(
        **space.pairs[best]._asdict(),
        axes=(WEIGHT_NAMES[first], WEIGHT_NAMES[second]),
        x=xs.tolist(),
        y=ys.tolist(),
        loss=mean.round(3).tolist(),
        deviation=deviation.round(4).tolist(),
    )
    return Landscape(unit=unit, pairs=pairs, contours=contours)
