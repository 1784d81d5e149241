"""Running trials and keeping their record. This is the one loop behind every search."""

import dataclasses
import itertools
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any, Protocol

from ..datasets.errors import CalculationError
from .functional import BASELINES, Functional
from .objective import Objective
from .results import Scored, Settings, TrialRecord
from .runtime import Journal
from .search.trial import Trial
from .solution import NotConverged
from .space import Space

_FAILURES_IN_A_ROW = 8


class Strategy(Protocol):
    def propose(self, trials: Sequence[Trial]) -> Functional | None: ...


class Trials:
    """A resumed job goes through its recorded trials again, which finds their solutions stored, and carries on."""

    def __init__(self, objective: Objective, space: Space, journal: Journal) -> None:
        self._objective, self._space, self._journal = objective, space, journal
        self._earlier: defaultdict[str, deque[TrialRecord]] = defaultdict(deque)
        for record in journal.recorded():
            self._earlier[record.label].append(record)
        self._numbers = itertools.count(sum(map(len, self._earlier.values())) + 1)
        self.records: list[TrialRecord] = []
        self.baselines = {name: self._run(functional, name, may_fail=False) for name, functional in BASELINES.items()}

    def search(self, strategy: Strategy, label: str, known: Sequence[Trial], budget: int) -> tuple[list[Trial], bool]:
        """`known` and up to `budget` further trials, and whether the strategy stopped by itself."""
        trials = list(known)
        while functional := self._recorded(label) or strategy.propose(trials):
            if len(trials) - len(known) >= budget:
                return trials, False
            trials.append(self._run(functional, label))
            if all(record.failure and record.label == label for record in self.records[-_FAILURES_IN_A_ROW:]):
                return trials, False
        return trials, True

    def best(self, trials: Sequence[Trial], space: Space) -> Trial:
        if allowed := [trial for trial in trials if trial.forecast and trial.functional in space]:
            return min(allowed, key=lambda trial: trial.loss)
        raise CalculationError(f"No trial succeeded. {self.records[-1].failure}")

    def scored(self, trial: Trial) -> Scored:
        assert trial.forecast
        return Scored.of(trial.functional, self._objective.errors(trial.forecast.residuals(trial.functional)))

    def summary(self) -> dict[str, Any]:
        """The fields of a `SearchResult`."""
        objective = self._objective
        return {
            "settings": Settings.of(objective.dataset.name, objective.sweeper.level),
            "loss": objective.loss.name,
            "baselines": {name: self.scored(trial).model_dump() for name, trial in self.baselines.items()},
            "sweeps": len(self.records),
            "calculations": objective.sweeper.runtime.calculations,
        }

    def _recorded(self, label: str) -> Functional | None:
        return self._earlier[label][0].functional if self._earlier[label] else None

    def _run(self, functional: Functional, label: str, may_fail: bool = True) -> Trial:
        earlier = self._earlier[label].popleft() if self._earlier[label] else None
        number = earlier.number if earlier else next(self._numbers)
        try:
            if earlier and earlier.failure:
                raise NotConverged(earlier.failure)
            forecast = self._objective(functional, f"Sweep {number}: {label if label in BASELINES else functional}")
        except NotConverged as failure:
            if not may_fail:
                raise
            trial, outcome = Trial(functional, None), {"failure": str(failure)}
        else:
            residuals = forecast.residuals(functional)
            trial = Trial(functional, forecast, float(self._objective.loss(residuals)))
            outcome = self._objective.errors(residuals).model_dump()
        facts = {"number": number, "label": label, "allowed": functional in self._space}
        self.records.append(TrialRecord.model_validate(facts | dataclasses.asdict(functional) | outcome))
        self._journal.record(self.records[-1])
        return trial
