"""The optimum of every pair, each confirmed by a self-consistent sweep."""

import dataclasses
from pathlib import Path
from typing import Any

from ..datasets.combine import train_and_test
from ..datasets.errors import CalculationError
from .objective import Objective
from .results import Survey
from .runtime import Runtime, given_or_local
from .search.guided import Guided
from .spec import SurveySpec
from .trials import Ledger, Trials

_TRIALS_A_PAIR = 25


def survey(
    spec: SurveySpec | dict[str, Any] | str | Path | None = None,
    /,
    *,
    workers: int | None = None,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Survey:
    """Searches each pair in turn, with all that the earlier ones taught. `settings` are `SurveySpec`'s fields."""
    spec = SurveySpec.of(spec, **settings)
    winners, failures = [], {}
    with given_or_local(runtime, workers) as runtime:
        dataset, _ = train_and_test(spec.load(runtime.load_dataset), [])
        runtime.require_basis([dataset], spec.levels)
        objective = Objective(dataset, spec.level, runtime, spec.loss)
        trials = Trials(objective, spec.space, Ledger(runtime.journal))
        known = list(trials.baselines.values())
        for pair in spec.space.pairs:
            space = dataclasses.replace(spec.space, pairs=(pair,))
            strategy = Guided(space, objective.loss, spec.kappa, spec.tolerance, spec.seed)
            known, _ = trials.search(strategy, str(pair), known, _TRIALS_A_PAIR)
            try:
                winners.append(trials.best(known, space))
            except CalculationError as failure:
                failures[str(pair)] = str(failure)
    winners.sort(key=lambda trial: trial.loss)
    return Survey(**trials.summary(), pairs=[trials.scored(winner) for winner in winners], failures=failures)
