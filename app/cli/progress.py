"""A live view of a job, on standard error and only in a terminal."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...calibrators.results import Progress, TrialRecord
from ...calibrators.runtime import Journal

if TYPE_CHECKING:
    import rich.progress


class _Bar(Journal):
    def __init__(self, bar: "rich.progress.Progress") -> None:
        self._bar, self._task = bar, bar.add_task("Starting workers", total=None)

    def progress(self, progress: Progress) -> None:
        self._bar.update(self._task, description=progress.stage, completed=progress.done, total=progress.total)

    def record(self, trial: TrialRecord) -> None:
        outcome = trial.failure or f"RMSE {trial.rmse:.3f}  MAE {trial.mae:.3f}"
        self._bar.console.print(f"{trial.number:3}  {trial.functional!s:36} {outcome}", style="dim")

    def note(self, text: str) -> None:
        if text.startswith("Check"):  # worth stopping for; the report repeats it with the others
            self._bar.console.print(text, style="yellow")


@contextlib.contextmanager
def live_progress() -> Iterator[Journal]:
    if not sys.stderr.isatty():
        yield Journal()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=8) as bar:
        yield _Bar(bar)
