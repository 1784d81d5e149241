"""Running trials and keeping their record. This is the one loop behind every search."""

import dataclasses
import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from ..datasets.errors import CalculationError
from .functional import BASELINES, Functional
from .landscape import landscape
from .objective import Objective
from .results import Errors, Scored, Settings, TrialRecord
from .runtime import Journal
from .search.trial import Trial
from .solution import NotConverged
from .space import Space
from .suspects import suspect_references

_FAILURES_IN_A_ROW = 8


class Strategy(Protocol):
    def propose(self, trials: Sequence[Trial]) -> Functional | None: ...


class Ledger:
    """A job's trials and notes. A resumed job goes through its earlier trials, finds them stored, and carries on."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.earlier: defaultdict[str, deque[TrialRecord]] = defaultdict(deque)
        for record in journal.recorded():
            self.earlier[record.label].append(record)
        self.numbers = itertools.count(sum(map(len, self.earlier.values())) + 1)
        self.records: list[TrialRecord] = []
        self.notes: list[str] = []
        self.other_sweeps = 0

    def record(self, record: TrialRecord) -> None:
        self.records.append(record)
        self.journal.record(record)

    def note(self, notes: Iterable[str]) -> None:
        for text in notes:
            self.notes.append(text)
            self.journal.note(text)


class Trials:
    """Those on one objective, beginning with the baselines. A `suffix` marks a job's second objective."""

    def __init__(self, objective: Objective, space: Space, ledger: Ledger, suffix: str = "") -> None:
        self.objective, self._space, self._ledger, self._suffix = objective, space, ledger, suffix
        self.baselines: dict[str, Trial] = {}
        self._all: list[Trial] = []
        if not suffix:
            ledger.note(objective.dataset.notes)
        for name, functional in BASELINES.items():
            self.baselines[name] = self.run(functional, name, may_fail=False)
            if len(self.baselines) == 1 and not suffix:
                ledger.note(suspect_references(objective.dataset.reactions, self.baselines[name].residuals))

    def search(self, strategy: Strategy, label: str, known: Sequence[Trial], budget: int) -> tuple[list[Trial], bool]:
        """`known` and up to `budget` further trials, and whether the strategy stopped by itself."""
        trials, earlier = list(known), self._ledger.earlier[label + self._suffix]
        while functional := earlier[0].functional if earlier else strategy.propose(trials):
            tried = trials[len(known) :]
            if (
                len(tried) >= budget
                or sum(not each.forecast for each in tried[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW
            ):
                return trials, False
            trials.append(self.run(functional, label))
        return trials, True

    def run(self, functional: Functional, label: str, may_fail: bool = True) -> Trial:
        ledger, title = self._ledger, (label if label in BASELINES else str(functional)) + self._suffix
        label += self._suffix
        earlier = ledger.earlier[label].popleft() if ledger.earlier[label] else None
        number = earlier.number if earlier else next(ledger.numbers)
        try:
            if earlier and earlier.failure:
                raise NotConverged(earlier.failure)
            forecast = self.objective(functional, f"Sweep {number}: {title}")
        except NotConverged as failure:
            if not may_fail:
                raise
            trial, outcome = Trial(functional, None), {"failure": str(failure)}
        else:
            residuals = forecast.residuals(functional)
            trial = Trial(functional, forecast, float(self.objective.loss(residuals)))
            outcome = self.objective.errors(residuals).model_dump()
        facts = {"number": number, "label": label, "allowed": functional in self._space and not self._suffix}
        ledger.record(TrialRecord.model_validate(facts | dataclasses.asdict(functional) | outcome))
        self._all.append(trial)
        if not self._suffix:
            ledger.journal.outlook(
                partial(landscape, tuple(self._all), self._space, self.objective.loss, self.objective.unit)
            )
        return trial

    def best(self, trials: Sequence[Trial], space: Space) -> Trial:
        if allowed := [trial for trial in trials if trial.forecast and trial.functional in space]:
            return min(allowed, key=lambda trial: trial.loss)
        raise CalculationError(f"No trial succeeded. {self._ledger.records[-1].failure}")

    def scored(self, trial: Trial) -> Scored:
        return Scored.of(trial.functional, self.objective.errors(trial.residuals))

    @property
    def settings(self) -> Settings:
        return Settings.of(self.objective.dataset.name, self.objective.level)

    @property
    def baseline_residuals(self) -> dict[str, np.ndarray]:
        return {name: trial.residuals for name, trial in self.baselines.items()}

    @property
    def baseline_errors(self) -> dict[str, Errors]:
        return {name: self.objective.errors(trial.residuals) for name, trial in self.baselines.items()}

    def summary(self) -> dict[str, Any]:
        """The fields of a `SearchResult`."""
        return {
            "settings": self.settings,
            "loss": self.objective.loss.name,
            "unit": self.objective.unit,
            "baselines": self.baseline_errors,
            "sweeps": len(self._ledger.records) + self._ledger.other_sweeps,
            "calculations": self.objective.runtime.calculations,
            "notes": self._ledger.notes,
        }
