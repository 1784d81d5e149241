import numpy as np
import pytest

from xctune.calibrators import CampaignSpec
from xctune.calibrators.fit import best_weights
from xctune.calibrators.forecast import Forecast, on_planes
from xctune.calibrators.functional import TERMS, Functional
from xctune.calibrators.loss import Loss
from xctune.calibrators.space import Space
from xctune.calibrators.trust import Resampling

TRUTH = Functional("B88", "LYP", 0.4, 0.5, 0.6)
ONE_PAIR = CampaignSpec.of(exchange="B88", correlation="LYP").space
SIX_PAIRS = CampaignSpec.of(exchange="B88").space


def noisy(rng, count, spread=30):
    """Reactions whose references are those of TRUTH, plus noise of 2 kcal/mol."""
    table = spread * rng.standard_normal((count, len(TERMS)))
    table[:, 0] += 2 * rng.standard_normal(count) - table @ TRUTH.coefficients
    return Forecast(table)


def fit(forecast, loss, space):
    planes = forecast.planes(space.pairs)
    weights = best_weights(planes, loss, space)
    pair = loss(on_planes(planes, weights)).argmin()
    return Functional(*space.pairs[pair], *weights[pair])


def resampled(forecast, space=ONE_PAIR, name="rmse"):
    loss = Loss.weighted(name, np.ones(len(forecast.table)))
    best = fit(forecast, loss, space)
    return best, Resampling(forecast, loss, space, best, seed=0)


@pytest.mark.parametrize(("name", "datasets"), [("rmse", 200), ("mae", 100)])
def test_intervals_cover_nine_times_in_ten(name, datasets):
    rng, weights_covered, values_covered = np.random.default_rng(0), [], []
    for _ in range(datasets):
        best, resampling = resampled(noisy(rng, 32), name=name)
        intervals = resampling.trust({}).intervals.values()
        weights_covered += [low <= true <= high for true, (low, high) in zip(TRUTH.weights, intervals, strict=True)]
        unseen = noisy(rng, 20)
        values_covered += [
            *(np.abs(unseen.residuals(best)) <= resampling.half_widths(unseen, np.zeros(20), np.zeros(32)))
        ]
    assert 0.86 <= np.mean(weights_covered) <= 0.96
    assert 0.86 <= np.mean(values_covered) <= 0.95


def test_the_pair_is_chosen_inside_each_fold():
    rng = np.random.default_rng(1)
    table = np.repeat(rng.standard_normal((12, 1)), len(TERMS), axis=1) + 0.5 * rng.standard_normal((12, len(TERMS)))
    table[:, 0] += rng.standard_normal(12) - table @ TRUTH.coefficients
    forecast = Forecast(table)  # whose pairs are much alike
    held_out, pairs = [], set()
    for row in range(12):
        without = fit(forecast, Loss.weighted("rmse", 1.0 * (np.arange(12) != row)), SIX_PAIRS)
        held_out.append(forecast.residuals(without)[row])
        pairs.add(without.pair)
    trust = resampled(forecast, SIX_PAIRS)[1].trust({})
    assert len(pairs) > 1 and len(trust.wins) > 1 and sum(trust.wins.values()) == pytest.approx(1)
    assert trust.cross_validated.rmse == pytest.approx(np.sqrt(np.mean(np.square(held_out))))


def test_a_repeated_reaction_is_held_out_with_its_twin():
    once = noisy(np.random.default_rng(2), 8)
    twice = Forecast(np.vstack([once.table, -once.table]))
    assert resampled(twice)[1].trust({}).cross_validated.rmse == pytest.approx(
        resampled(once)[1].trust({}).cross_validated.rmse
    )


def test_a_gain_within_the_noise_is_told_from_a_real_one():
    forecast = noisy(np.random.default_rng(3), 32)
    baselines = {"near": Functional("B88", "LYP", 0.41, 0.5, 0.62), "far": Functional("B88", "LYP", 0.7, 0.5, 0.6)}
    gains = resampled(forecast)[1].trust({name: forecast.residuals(each) for name, each in baselines.items()}).gains
    assert gains["near"].within_noise and gains["far"].low > 0


def test_too_few_reactions_are_said_plainly():
    forecast = noisy(np.random.default_rng(4), 3)
    assert "Too few independent reactions (3)" in resampled(forecast)[1].shortage()
    sums = Forecast(np.array([[1, 0], [0, 1], [1, 1], [2, 1], [1, 3]]) @ forecast.table[:2])
    assert "Too few independent reactions (2)" in resampled(sums)[1].shortage()
    only_a0 = Space(ONE_PAIR.pairs, np.array([0, 0.5, 0.6]), np.array([1, 0.5, 0.6]))
    assert resampled(forecast, only_a0)[1].shortage() is None
