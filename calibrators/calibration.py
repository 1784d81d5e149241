"""Finding the functional that fits a dataset best."""

from pathlib import Path
from typing import Any

from .evaluation import spin_squares
from .objective import Objective
from .results import Calibration
from .runtime import Runtime, given_or_local
from .search.guided import Guided
from .spec import CampaignSpec
from .sweeps import Sweeper
from .trials import Strategy, Trials


def calibrate(
    spec: CampaignSpec | dict[str, Any] | str | Path | None = None,
    /,
    *,
    workers: int | None = None,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Calibration:
    """Chooses the exchange, the correlation and the three weights. `settings` are `CampaignSpec`'s fields.

    >>> calibrate(dataset="g1", exchange="B88", correlation="LYP").best.rmse  # doctest: +SKIP
    4.594...
    """
    spec = CampaignSpec.of(spec, **settings)
    with given_or_local(runtime, workers) as runtime:
        dataset, space = runtime.load_dataset(spec.dataset), spec.space
        objective = Objective(dataset, Sweeper(dataset.species.values(), spec.level, runtime), spec.loss)
        trials = Trials(objective, space, runtime.journal)
        known = list(trials.baselines.values()) if spec.strategy == "guided" else []
        searches = [
            trials.search(_strategy(spec, objective, seed), f"{spec.strategy}, seed {seed}", known, spec.trials)
            for seed in range(spec.seed, spec.seed + spec.repeats)
        ]
        winners = [trials.best(tried, space) for tried, _ in searches]
        best = trials.best(winners, space)
        solutions = objective.sweeper.sweep(best.functional, "Reporting")
    return Calibration(
        **trials.summary(),
        best=trials.scored(best),
        pyscf_xc=best.functional.pyscf_xc,
        on_bounds=space.on_bounds(best.functional),
        stopped="converged" if all(converged for _, converged in searches) else "budget",
        repeats=[trials.scored(winner) for winner in winners],
        reactions=objective.reactions(objective.forecast(solutions).residuals(best.functional)),
        spin_square=spin_squares(dataset, solutions),
        trials=sorted(trials.records, key=lambda record: record.number),
    )


def _strategy(spec: CampaignSpec, objective: Objective, seed: int) -> Strategy:
    if spec.strategy == "guided":
        return Guided(spec.space, objective.loss, spec.kappa, spec.tolerance, seed)
    from .search.paper import Paper  # scikit-optimize takes a second to load

    return Paper(spec.space, spec.kappa, seed)
