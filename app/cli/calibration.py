"""The commands that calibrate, evaluate and survey functionals on this machine."""

from collections.abc import Callable
from typing import Any

import typer

from ... import calibrators
from ...calibrators.spec import CampaignSpec, EvaluationSpec, Spec, SurveySpec
from ...calibrators.workers.local import local_pool
from .options import Json, Memory, Workers, spec_flags

commands = typer.Typer()


@commands.command()
@spec_flags
def calibrate(spec: CampaignSpec, workers: Workers = None, memory: Memory = None, json: Json = False) -> None:
    """Find the exchange, correlation and weights that fit a dataset best."""
    _run("calibrate", spec, workers, memory, json)


@commands.command()
@spec_flags
def evaluate(spec: EvaluationSpec, workers: Workers = None, memory: Memory = None, json: Json = False) -> None:
    """Compute one functional's errors on a dataset."""
    _run("evaluate", spec, workers, memory, json)


@commands.command()
@spec_flags
def survey(spec: SurveySpec, workers: Workers = None, memory: Memory = None, json: Json = False) -> None:
    """Find the best weights of every pair."""
    _run("survey", spec, workers, memory, json)


def _run(function: str, spec: Spec, workers: int | None, memory: float | None, json: bool) -> None:
    with local_pool(workers, memory) as pool:
        from ...calibrators.runtime import Runtime
        from .progress import live_progress
        from .reports import show

        run: Callable[..., Any] = getattr(calibrators, function)
        with live_progress() as journal:
            result = run(spec, runtime=Runtime(pool.lane(), journal=journal))
    show(result, json)
