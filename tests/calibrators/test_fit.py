import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from xctune.calibrators.fit import best_weights
from xctune.calibrators.forecast import on_planes
from xctune.calibrators.loss import Loss
from xctune.calibrators.space import Space


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    count = draw(st.integers(1, 30))
    lower = rng.uniform(0, 0.5, 3)
    upper = lower + rng.uniform(0.1, 0.5, 3) * draw(st.tuples(*[st.booleans()] * 3))
    return 10 * rng.standard_normal((count, 4)), rng.uniform(0.5, 2, count), Space((), lower, upper), rng


@given(problems())
def test_no_point_in_the_box_has_a_lower_rmse(problem):
    plane, weights, space, rng = problem
    loss = Loss.weighted("rmse", weights)
    best = best_weights(plane, loss, space)
    near = np.clip(best + rng.standard_normal((500, 3)) * np.geomspace(1e-4, 1, 500)[:, None], space.lower, space.upper)
    assert (space.lower <= best).all() and (best <= space.upper).all()
    assert loss(on_planes(plane, best)) <= loss(on_planes(plane, near)).min() + 1e-6


@given(problems())
def test_the_least_mae_is_the_linear_programmes(problem):
    plane, weights, space, _ = problem
    loss, slack = Loss.weighted("mae", weights), -np.eye(len(plane))
    exact = linprog(
        [0, 0, 0, *loss.weights],
        np.block([[plane[:, 1:], slack], [-plane[:, 1:], slack]]),
        np.concatenate([-plane[:, 0], plane[:, 0]]),
        bounds=[*zip(space.lower, space.upper, strict=True), *[(0, None)] * len(plane)],
    )
    assert loss(on_planes(plane, best_weights(plane, loss, space))) == pytest.approx(exact.fun, abs=3e-3)
