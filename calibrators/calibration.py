"""Finding the functional that fits a dataset best, and how far to trust it."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.combine import train_and_test
from ..datasets.reactions import Dataset
from .functional import BASELINES, Functional
from .objective import Objective
from .results import BdeTraining, Calibration, HeldOut, Transfer
from .runtime import Runtime, given_or_local
from .search.guided import Guided
from .search.trial import Trial
from .spec import CampaignSpec
from .trials import Ledger, Strategy, Trials
from .trust import Resampling, gains


def calibrate(
    spec: CampaignSpec | dict[str, Any] | str | Path | None = None,
    /,
    *,
    workers: int | None = None,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Calibration:
    """Chooses the exchange, the correlation and the three weights. `settings` are `CampaignSpec`'s fields."""
    spec = CampaignSpec.of(spec, **settings)
    with given_or_local(runtime, workers) as runtime:
        train, test = train_and_test(spec.load(runtime.load_dataset), [*map(runtime.load_dataset, spec.test)])
        runtime.require_basis([train, test], spec.levels)
        train_correction = _correction(spec, runtime) if spec.bde else None
        ledger, objective = Ledger(runtime.journal), Objective(train, spec.level, runtime, spec.loss)
        trials = Trials(objective, spec.space, ledger)
        searches = [_search(trials, spec, seed) for seed in range(spec.seed, spec.seed + spec.repeats)]
        best = trials.best([winner for winner, _ in searches], spec.space)

        resampling = _resampling(best, objective, spec, ledger)
        held_out = test and _held_out(test, best.functional, objective, resampling, spec, ledger)
        transfer = _transfer(best.functional, objective, test, spec, ledger) if spec.transfer_basis else None
        correction = train_correction(best.functional) if train_correction else None
        solutions = objective.solutions(best.functional, "Reporting")
    return Calibration(
        **trials.summary(),
        **objective.breakdown(best.residuals, trials.baseline_residuals, _half_widths(resampling, best, train, train)),
        best=trials.scored(best),
        pyscf_xc=best.functional.pyscf_xc,
        on_bounds=spec.space.on_bounds(best.functional),
        stopped="converged" if all(converged for _, converged in searches) else "budget",
        trust=resampling and resampling.trust(trials.baseline_residuals),
        test=held_out,
        transfer=transfer,
        bde=correction,
        repeats=[trials.scored(winner) for winner, _ in searches],
        spin_square=objective.spin_squares(solutions),
        trials=sorted(ledger.records, key=lambda record: record.number),
    )


def _search(trials: Trials, spec: CampaignSpec, seed: int, start: Sequence[Trial] = ()) -> tuple[Trial, bool]:
    """One search's best trial, and whether it stopped by itself. The published method ignores the baselines."""
    strategy: Strategy = Guided(spec.space, trials.objective.loss, spec.kappa, spec.tolerance, seed)
    known = [*trials.baselines.values(), *start]
    if spec.strategy == "paper":
        from .search.paper import Paper  # scikit-optimize takes a second to load

        strategy, known = Paper(spec.space, spec.kappa, seed), list(start)
    tried, converged = trials.search(strategy, f"{spec.strategy}, seed {seed}", known, spec.trials)
    return trials.best(tried, spec.space), converged


def _resampling(best: Trial, objective: Objective, spec: CampaignSpec, ledger: Ledger) -> Resampling | None:
    assert best.forecast
    resampling = Resampling(best.forecast, objective.loss, spec.space, best.functional, spec.seed)
    if shortage := resampling.shortage():
        ledger.note([shortage])
    return None if shortage else resampling


def _half_widths(resampling: Resampling | None, trial: Trial, dataset: Dataset, train: Dataset) -> np.ndarray | None:
    def labels(dataset: Dataset) -> np.ndarray:
        return np.array([f"{type(each).__name__} {each.dataset} {each.subset}" for each in dataset.targets])

    assert trial.forecast
    return resampling.half_widths(trial.forecast, labels(dataset), labels(train)) if resampling else None


def _held_out(
    test: Dataset,
    best: Functional,
    trained: Objective,
    resampling: Resampling | None,
    spec: CampaignSpec,
    ledger: Ledger,
) -> HeldOut:
    objective = Objective(test, trained.level, trained.runtime, spec.loss)
    baselines = {name: objective(each, f"Test set: {name}").residuals(each) for name, each in BASELINES.items()}
    forecast = objective(best, f"Test set: {best}")
    trial = Trial(best, forecast)
    ledger.other_sweeps += len(baselines) + 1
    return HeldOut(
        **objective.errors(trial.residuals).model_dump(),
        **objective.breakdown(trial.residuals, baselines, _half_widths(resampling, trial, test, trained.dataset)),
        dataset=test.name,
        unit=objective.unit,
        baselines={name: objective.errors(residuals) for name, residuals in baselines.items()},
        gains=gains(forecast, trial.residuals, baselines, objective.loss, spec.seed),
    )


def _transfer(
    best: Functional, trained: Objective, test: Dataset | None, spec: CampaignSpec, ledger: Ledger
) -> Transfer:
    objective = Objective(trained.dataset, spec.levels[-1], trained.runtime, spec.loss)
    trials = Trials(objective, spec.space, ledger, suffix=f" in {objective.level.basis}")
    transferred = trials.run(best, f"transfer of {best}", may_fail=False)
    further = _search(trials, spec, spec.seed, [transferred])[0] if spec.recalibrate else None
    return Transfer(
        settings=trials.settings,
        transferred=trials.scored(transferred),
        baselines=trials.baseline_errors,
        best=further and trials.scored(further),
        test=test and _held_out(test, (further or transferred).functional, objective, None, spec, ledger),
    )


def _correction(spec: CampaignSpec, runtime: Runtime) -> Callable[[Functional], BdeTraining]:
    """Checks the bond energies now, and gives the step that trains on them once the functional is known."""
    from .bde.spec import TrainingSpec
    from .bde.training import prepare, train

    training = TrainingSpec.of(spec.model_dump(include={"basis", "cartesian", "grid", "seed"}), dataset=spec.bde)
    runtime.require_basis(prepare(training, runtime.load_dataset)[0], training.levels)
    return lambda best: train(training, runtime=runtime, **dataclasses.asdict(best))
