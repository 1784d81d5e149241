"""The best weights on planes of residuals, within bounds, for many planes or resamples at once."""

import itertools

import numpy as np

from .forecast import on_planes
from .functional import B3LYP
from .loss import Loss
from .space import Space

_RIDGE = 1e-10  # where the reactions leave a direction open, it draws the weights to B3LYP's
_FACES = np.array(list(itertools.product((0, -1, 1), repeat=3)))  # each weight free, or on its lower or upper bound


def best_weights(planes: np.ndarray, loss: Loss, space: Space, rounds: int = 60) -> np.ndarray:
    """(..., 3) for planes (..., reactions, 4), whose leading axes broadcast with those of the loss' weights.

    The mean absolute error is minimised by `rounds` of reweighted least squares.
    """
    products = (planes[..., 1:, None] * planes[..., None, :]).reshape(*planes.shape[:-1], 12)

    def least_squares(weights: np.ndarray) -> np.ndarray:
        moments = (weights[..., None, :] @ products)[..., 0, :]
        return _boxed_minimum(moments.reshape(-1, 3, 4), space).reshape(*moments.shape[:-1], 3)

    best = least_squares(loss.weights)
    if loss.name == "mae":
        for floor in np.geomspace(0.3, 1e-4, rounds):
            best = least_squares(loss.weights / np.maximum(np.abs(on_planes(planes, best)), floor))
    return best


def _boxed_minimum(moments: np.ndarray, space: Space) -> np.ndarray:
    """Minimises x.Hx / 2 + g.x for each [g | H]. The minimum over a box is the free minimum of one of its faces."""
    ridge = _RIDGE * (1 + np.trace(moments[..., 1:], axis1=1, axis2=2))[:, None]
    gradient, hessian = moments[..., 0] - ridge * B3LYP.weights, moments[..., 1:] + ridge[..., None] * np.eye(3)
    best = np.empty_like(gradient)
    lowest = np.full(len(best), np.inf)
    todo = np.arange(len(best))
    for face in sorted(_FACES[(_FACES[:, ~space.free] == -1).all(axis=1)], key=np.count_nonzero):
        g, h = gradient[todo], hessian[todo]
        bound = np.where(face < 0, space.lower, space.upper)
        matrix = np.where(face[:, None] == 0, h, np.eye(3))
        point = np.linalg.solve(matrix, np.where(face == 0, -g, bound)[..., None])[..., 0]
        point = np.where(face == 0, point, bound)
        inside = np.clip(point, space.lower, space.upper)
        slope = g + (h @ inside[..., None])[..., 0]
        value = np.vecdot(inside, g + slope) / 2
        better = value < lowest[todo]
        best[todo[better]], lowest[todo[better]] = inside[better], value[better]
        is_optimal = (point == inside).all(axis=1) & (slope * face * space.free <= 0).all(axis=1)
        if not (todo := todo[~is_optimal]).size:
            break
    return best
