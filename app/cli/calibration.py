"""The commands that calibrate, evaluate and survey functionals on this machine."""

import typer

from ...calibrators.spec import CampaignSpec, EvaluationSpec, SurveySpec
from ..jobs.kinds import CALIBRATION, EVALUATION, SURVEY
from .foreground import run
from .options import Json, Memory, Report, Workers, spec_flags

commands = typer.Typer()


@commands.command()
@spec_flags
def calibrate(
    spec: CampaignSpec, workers: Workers = None, memory: Memory = None, report: Report = None, json: Json = False
) -> None:
    """Find the pair and weights that fit a dataset best."""
    run(CALIBRATION, spec, workers, memory, report, json)


@commands.command()
@spec_flags
def evaluate(
    spec: EvaluationSpec, workers: Workers = None, memory: Memory = None, report: Report = None, json: Json = False
) -> None:
    """Compute one functional's errors on a dataset."""
    run(EVALUATION, spec, workers, memory, report, json)


@commands.command()
@spec_flags
def survey(
    spec: SurveySpec, workers: Workers = None, memory: Memory = None, report: Report = None, json: Json = False
) -> None:
    """Find the best weights of every pair."""
    run(SURVEY, spec, workers, memory, report, json)
