import csv

import pytest
import stand_in as engine

from xctune.calibrators import calibrate, evaluate, survey
from xctune.calibrators.runtime import Journal, Runtime
from xctune.calibrators.solution import NotConverged

PAIR = {"exchange": "B88", "correlation": "LYP"}


def test_b88_lyp_on_g1_reaches_the_known_optimum(real):
    result = calibrate(PAIR, runtime=real)
    assert result.best.rmse == pytest.approx(4.5945, abs=3e-4)
    assert result.best.functional.weights == pytest.approx((0.1400, 0.7706, 0.4957), abs=4e-3)
    assert result.baselines["B3LYP"].rmse == pytest.approx(5.8454, abs=3e-4)
    assert result.baselines["PBE0"].rmse == pytest.approx(7.7188, abs=3e-4)
    assert result.sweeps <= 5
    assert result.spin_square["O2"] == pytest.approx(2, abs=0.02)


def test_the_best_of_thirty_pairs_takes_ten_sweeps_at_most(real):
    result = calibrate(runtime=real)
    assert (str(result.best.functional.pair), result.stopped) == ("B88/LYP", "converged")
    assert result.sweeps <= 10


def test_the_survey_matches_independent_optima(real, reference_data):
    with (reference_data / "g1_optima/optima.csv").open() as file:
        expected = {(row["exchange"], row["correlation"]): float(row["rmse_kcal_mol"]) for row in csv.DictReader(file)}
    pairs = survey(runtime=real).pairs
    assert {each.functional.pair: each.rmse for each in pairs} == pytest.approx(expected, abs=1e-3)
    assert [each.rmse for each in pairs] == sorted(each.rmse for each in pairs)


def test_the_answer_does_not_depend_on_the_number_of_workers():
    one, three = (calibrate(PAIR, basis="STO-3G", grid=1, workers=workers) for workers in (1, 3))
    assert one.best.functional == three.best.functional
    assert [each.rmse for each in one.trials] == pytest.approx([each.rmse for each in three.trials], abs=1e-8)


def test_the_reported_errors_are_self_consistent(stand_in):
    best = calibrate(runtime=stand_in).best
    with engine.inline_pool() as pool:
        again = evaluate(best.model_dump(exclude={"rmse", "mae"}), runtime=Runtime(pool.lane()))
    assert (again.rmse, again.mae) == pytest.approx((best.rmse, best.mae))


def test_each_loss_wins_by_its_own_measure(stand_in):
    squares, absolute = (calibrate(PAIR, loss=loss, runtime=stand_in).best for loss in ("rmse", "mae"))
    assert squares.rmse < absolute.rmse and absolute.mae < squares.mae


@pytest.mark.parametrize("strategy", ["guided", "paper"])
def test_bounds_and_fixed_weights_hold(stand_in, strategy):
    result = calibrate(PAIR, a0=0.123456, ax=(0.1, 0.2), strategy=strategy, budget=5, runtime=stand_in)
    assert all(each.a0 == 0.123456 and 0.1 <= each.ax <= 0.2 for each in [result.best, *result.trials[2:]])


def test_a_weight_on_a_bound_is_reported(stand_in):
    assert calibrate(PAIR, a0=0.2, ax=(0.1, 0.2), ac=0.8, runtime=stand_in).on_bounds == ["ax"]


@pytest.mark.parametrize("strategy", ["guided", "paper"])
def test_a_space_of_one_point_takes_one_trial(stand_in, strategy):
    assert calibrate(PAIR, a0=0.1, ax=0.2, ac=0.3, strategy=strategy, runtime=stand_in).sweeps == 3


def test_repeats_run_from_consecutive_seeds(stand_in):
    together = calibrate(PAIR, strategy="paper", budget=4, repeats=2, seed=5, runtime=stand_in)
    assert together.repeats[1] == calibrate(PAIR, strategy="paper", budget=4, seed=6, runtime=stand_in).best
    assert together.repeats[0] != together.repeats[1]
    assert (together.sweeps, together.stopped) == (10, "budget")
    assert together.best.rmse == min(each.rmse for each in together.repeats)


def failing_where(monkeypatch, fails):
    solution = engine.solution

    def flaky(memory, species, level, functional, *rest):
        if species.name == "NO" and fails(functional):
            raise NotConverged("The SCF of NO did not converge")
        return solution(memory, species, level, functional, *rest)

    monkeypatch.setattr(engine, "solution", flaky)


def test_an_unconverged_species_fails_its_trial_by_name(stand_in, monkeypatch):
    failing_where(monkeypatch, lambda functional: functional.a0 > 0.6)
    result = calibrate(PAIR, strategy="paper", budget=16, runtime=stand_in)
    failed = [trial for trial in result.trials if trial.a0 > 0.6]
    assert failed and all("NO" in trial.failure and trial.rmse is None for trial in failed)
    assert result.best.a0 <= 0.6


def test_a_species_that_never_converges_fails_the_campaign(stand_in, monkeypatch):
    failing_where(monkeypatch, lambda functional: True)
    with pytest.raises(NotConverged, match="NO"):
        calibrate(PAIR, runtime=stand_in)


def test_a_search_resumes_from_its_recorded_trials(stand_in):
    whole = calibrate(strategy="paper", budget=17, runtime=stand_in)

    class Interrupted(Journal):
        def recorded(self):
            return whole.trials[:18]

    resumed = calibrate(strategy="paper", budget=17, runtime=Runtime(stand_in.lane, stand_in.outcomes, Interrupted()))
    assert resumed.trials == whole.trials and resumed.calculations == 0
