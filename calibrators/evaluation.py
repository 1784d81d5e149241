"""One functional's errors on a dataset."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..datasets.reactions import Dataset
from .objective import Objective
from .results import Evaluation, FunctionalResult, Settings
from .runtime import Runtime, given_or_local
from .solution import Solution
from .spec import EvaluationSpec
from .sweeps import Sweeper


def evaluate(
    spec: EvaluationSpec | dict[str, Any] | str | Path | None = None,
    /,
    *,
    workers: int | None = None,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Evaluation:
    """Runs one sweep. `settings` are `EvaluationSpec`'s fields."""
    spec = EvaluationSpec.of(spec, **settings)
    functional = spec.functional
    with given_or_local(runtime, workers) as runtime:
        dataset = runtime.load_dataset(spec.dataset)
        objective = Objective(
            dataset, Sweeper(dataset.species.values(), spec.level, runtime, repeated=runtime.is_lasting)
        )
        solutions = objective.sweeper.sweep(functional, str(functional))
    residuals = objective.forecast(solutions).residuals(functional)
    return Evaluation(
        **objective.errors(residuals).model_dump(),
        settings=Settings.of(dataset.name, spec.level),
        functional=FunctionalResult(**dataclasses.asdict(functional)),
        reactions=objective.reactions(residuals),
        species={name: solution.energy(functional) for name, solution in solutions.items()},
        spin_square=spin_squares(dataset, solutions),
    )


def spin_squares(dataset: Dataset, solutions: Mapping[str, Solution]) -> dict[str, float]:
    return {
        name: float(solutions[name].spin_square)
        for name, species in dataset.species.items()
        if species.multiplicity > 1
    }
