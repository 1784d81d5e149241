import numpy as np
import pytest
from scipy.optimize import least_squares

from xctune.calibrators.forecast import Forecast
from xctune.calibrators.functional import B3LYP, PBE0, TERMS, Functional
from xctune.calibrators.loss import Loss
from xctune.calibrators.search.guided import Guided
from xctune.calibrators.search.paper import INITIAL_POINTS, Paper
from xctune.calibrators.search.trial import FAILURE_RADIUS, Trial
from xctune.calibrators.spec import CampaignSpec

REACTIONS = 20
LOSS = Loss.weighted("rmse", np.ones(REACTIONS))
ONE_PAIR = CampaignSpec.of(exchange="B88", correlation="LYP").space


class Landscape:
    """Curved residuals with a known optimum. Its forecasts are right at their own trial, and as told elsewhere."""

    def __init__(self, slopes, seed=0):
        rng = np.random.default_rng(seed)
        self.table, self.bend = (
            20 * rng.standard_normal((REACTIONS, len(TERMS))),
            3 * rng.standard_normal((REACTIONS, 3)),
        )
        self.table[:, 0] += rng.standard_normal(REACTIONS) - self.residuals(Functional("B88", "LYP", 0.6, 0.3, 0.4))
        self.slopes = {
            "flat": 0 * self.table,
            "reversed": -self.table,
            "unrelated": 20 * rng.standard_normal(self.table.shape),
            "linear": self.table,
        }[slopes]

    def residuals(self, functional):
        return self.table @ functional.coefficients + self.bend @ np.sin(3 * np.array(functional.weights))

    def trial(self, functional):
        table = self.slopes.copy()
        table[:, 0] += self.residuals(functional) - table @ functional.coefficients
        return Trial(functional, Forecast(table), float(LOSS(self.residuals(functional))))

    def optimum(self, space):
        fits = (
            least_squares(lambda x, pair=pair: self.residuals(Functional(*pair, *x)), [0.5] * 3, bounds=(0, 1))
            for pair in space.pairs
        )
        return min(LOSS(fit.fun) for fit in fits)


def search(strategy, trial, trials, budget):
    while len(trials) < budget and (functional := strategy.propose(trials)):
        trials.append(trial(functional))
    return trials


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slopes", ["linear", "flat", "reversed", "unrelated"])
def test_guided_finds_the_optimum_however_wrong_the_forecast(slopes, seed):
    landscape = Landscape(slopes, seed)
    trials = search(
        Guided(ONE_PAIR, LOSS, 1.96, 0.01, seed), landscape.trial, [*map(landscape.trial, (B3LYP, PBE0))], 60
    )
    assert min(trial.loss for trial in trials) == pytest.approx(landscape.optimum(ONE_PAIR), abs=0.01)
    assert len(trials) < 60


def test_guided_finds_the_best_pair_with_a_wrong_forecast():
    landscape, space = Landscape("reversed"), CampaignSpec.of(exchange=["B88", "G96"], correlation=["LYP", "P86"]).space
    trials = search(Guided(space, LOSS, 1.96, 0.01, 0), landscape.trial, [*map(landscape.trial, (B3LYP, PBE0))], 100)
    assert min(trial.loss for trial in trials) == pytest.approx(landscape.optimum(space), abs=0.01)


def test_a_larger_kappa_explores_more():
    landscape = Landscape("linear")
    counts = [
        len(search(Guided(ONE_PAIR, LOSS, kappa, 0.01, 0), landscape.trial, [*map(landscape.trial, (B3LYP, PBE0))], 60))
        for kappa in (0, 10)
    ]
    assert counts[0] < counts[1]


def test_guided_keeps_away_from_a_failed_trial():
    landscape, strategy = Landscape("linear"), Guided(ONE_PAIR, LOSS, 1.96, 0.01, 0)
    trials = [*map(landscape.trial, (B3LYP, PBE0))]
    failed = strategy.propose(trials)
    following = strategy.propose([*trials, Trial(failed, None)])
    assert np.linalg.norm(np.subtract(following.weights, failed.weights)) > FAILURE_RADIUS


def test_paper_starts_with_a_latin_hypercube_over_weights_and_codes():
    trials = search(Paper(CampaignSpec().space, 1.96, 0), Landscape("flat").trial, [], INITIAL_POINTS)
    strata = np.sort([np.multiply(trial.functional.weights, INITIAL_POINTS).astype(int) for trial in trials], axis=0)
    assert (np.arange(INITIAL_POINTS) == strata.T).all()
    assert len({trial.functional.exchange for trial in trials}) == 5


def test_paper_minimises_with_distinct_points_despite_failures_and_restarts():
    landscape = Landscape("flat")

    def trial(functional):
        return Trial(functional, None) if functional.a0 < 0.15 else landscape.trial(functional)

    trials = search(Paper(ONE_PAIR, 1.96, 0), trial, [], 24)
    assert any(each.forecast is None for each in trials)
    assert len({each.functional for each in trials}) == 24
    assert min(each.loss for each in trials[INITIAL_POINTS:]) < min(each.loss for each in trials[:INITIAL_POINTS])
    assert Paper(ONE_PAIR, 1.96, 0).propose(trials[:20]) == trials[20].functional
