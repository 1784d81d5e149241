"""A running job's journal in the store. Trials are written at once, and all else by `publish`, from another thread."""

import threading
import time
from collections.abc import Callable, Sequence

from ...calibrators.results import Landscape, Progress, TrialRecord
from ...calibrators.runtime import Journal
from ..store.jobs import Jobs
from .kinds import KINDS
from .model import Job

_DRAWING_SHARE = 0.02  # of the time, at most, goes to drawing landscapes


class StoredJournal(Journal):
    def __init__(self, jobs: Jobs, job: Job, listener: Journal) -> None:
        self._jobs, self._id, self._listener = jobs, job.id, listener
        self._loss, self._expected = job.spec.get("loss", "rmse"), KINDS[job.kind].spec.of(job.spec).expected_sweeps
        self._earlier, self._sweeps = job.sweeps, 0
        self._stage, self._began = "", time.monotonic()
        self._progress: Progress | None = None
        self._notes: list[str] = []
        self._draw: Callable[[], Landscape] | None = None
        self._published: dict[str, object] = {}
        self._next_drawing = self._began + 1
        self._publishing = threading.Lock()

    def progress(self, progress: Progress) -> None:
        if self._expected == 1 and progress.stage != self._stage:
            self._stage, self._began = progress.stage, time.monotonic()
        part = progress.done / max(progress.total, 1)
        if (done := self._sweeps + part) > 0.05:
            left = max(self._expected - self._earlier - done, 1 - part)
            progress.seconds_left = (time.monotonic() - self._began) * left / done
        self._progress = progress
        self._listener.progress(progress)

    def record(self, trial: TrialRecord) -> None:
        self._sweeps = max(self._sweeps, trial.number - self._earlier)
        self._jobs.add_trial(self._id, trial, getattr(trial, self._loss))
        self._listener.record(trial)

    def note(self, text: str) -> None:
        self._notes.append(text)
        self._listener.note(text)

    def outlook(self, draw: Callable[[], Landscape]) -> None:
        self._draw = draw

    def recorded(self) -> Sequence[TrialRecord]:
        return self._jobs.trials(self._id)

    def publish(self, is_last: bool = False) -> None:
        with self._publishing:
            progress, notes, draw, began = self._progress, list(self._notes), self._draw, time.monotonic()
            if progress and self._is_news("progress", progress):
                self._jobs.set_progress(self._id, progress)
            if notes and self._is_news("notes", notes):
                self._jobs.set_notes(self._id, notes)
            if draw and (is_last or began > self._next_drawing) and self._is_news("landscape", draw):
                self._jobs.set_landscape(self._id, draw())
                self._next_drawing = began + (time.monotonic() - began) / _DRAWING_SHARE

    def _is_news(self, topic: str, value: object) -> bool:
        earlier, self._published[topic] = self._published.get(topic), value
        return earlier != value
