"""Results as a person reads them in a terminal."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table

from ...calibrators.results import Calibration, Errors, Evaluation, ReactionResult, SearchResult, Survey
from ..jobs.model import Job, JobPage

console = Console(markup=False, highlight=False, emoji=False)  # names are users' text
_WORST_SHOWN = 5


def show(result: BaseModel, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json())
    else:
        report(result)


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: int = 1) -> None:
    """The first `text_columns` are set to the left. Floats get three decimals."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        grid.add_column(heading, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell) for cell in row))
    if title:
        say(f"\n{title}", "bold")
    console.print(grid)


@functools.singledispatch
def report(result: BaseModel) -> None:
    raise NotImplementedError(type(result))


@report.register
def _(result: Calibration) -> None:
    best = result.best
    say(f"{best.functional.pair}   a0 = {best.a0:.4f}   aX = {best.ax:.4f}   aC = {best.ac:.4f}", "bold green")
    _setting(result)
    _errors({"Calibrated": best, **result.baselines})
    if len(result.repeats) > 1:
        rows = ((str(each.functional), each.rmse, each.mae) for each in result.repeats)
        table("Best of each repeat", ("Functional", "RMSE", "MAE"), rows)
    _worst(result.reactions)
    say()
    for name in result.on_bounds:
        say(f"{name} = {getattr(best, name):g} sits on a bound: the reactions ask for a value beyond it.", "yellow")
    if result.stopped == "budget":
        say("The search used up its trials before it could rule out a better functional.", "yellow")
    say("For PySCF:", "bold")
    say(f"mol.basis, mol.cart = {result.settings.basis!r}, {result.settings.cartesian}")
    say(f"mf.xc = {result.pyscf_xc!r}")


@report.register
def _(result: Survey) -> None:
    _setting(result)
    rows = (
        (str(each.functional.pair), *(f"{weight:.4f}" for weight in each.functional.weights), each.rmse, each.mae)
        for each in result.pairs
    )
    table("The optimum of each pair (errors in kcal/mol)", ("Pair", "a0", "aX", "aC", "RMSE", "MAE"), rows)
    _errors(result.baselines)
    for pair, failure in result.failures.items():
        say(f"{pair}: {failure}", "yellow")


@report.register
def _(result: Evaluation) -> None:
    say(f"{result.functional.functional} on {result.settings.dataset}, {result.settings.level}", "bold")
    _reactions("Reactions (kcal/mol)", result.reactions)
    rows = ((name, f"{energy:.6f}", result.spin_square.get(name)) for name, energy in result.species.items())
    table("Species", ("Name", "Energy (hartree)", "<S²>"), rows)
    say(f"\nRMSE {result.rmse:.3f}   MAE {result.mae:.3f} kcal/mol", "bold")


@report.register
def _(job: Job) -> None:
    name = f" ({job.name})" if job.name else ""
    say(f"Job {job.id}{name}: {job.kind} on {job.dataset}, from {job.submitter}, {job.state}")
    if job.result:
        say()
        report(job.result)
        return
    if job.progress:
        say(f"{job.progress.stage}: {job.progress.done} of {job.progress.total}")
    if job.best is not None:
        say(f"Best of {job.sweeps} sweeps: {job.best_functional}, {job.best:.3f} kcal/mol")
    if job.error:
        say(job.error, "red")


@report.register
def _(page: JobPage) -> None:
    if not page.items:
        return say("No jobs. `xctune calibrate` runs a first one." if not page.total else "No jobs on this page.")
    rows = (
        (job.id, job.name or job.kind, job.dataset, job.submitter, job.state, (job.best_functional or "").partition(" ")[0], job.best)
        for job in page.items
    )
    table("", ("ID", "Name", "Dataset", "From", "State", "Best pair", "kcal/mol"), rows, text_columns=6)
    if len(page.items) < page.total:
        say(f"{len(page.items)} of {page.total}; --offset shows others.", "dim")


def _setting(result: SearchResult) -> None:
    settings = result.settings
    say(f"Least {result.loss.upper()} on {settings.dataset}, {settings.level}, in {result.sweeps} sweeps")


def _errors(errors: Mapping[str, Errors]) -> None:
    rows = ((name, each.rmse, each.mae) for name, each in errors.items())
    table("Errors (kcal/mol)", ("Functional", "RMSE", "MAE"), rows)


def _worst(reactions: Sequence[ReactionResult]) -> None:
    _reactions("Worst reactions (kcal/mol)", sorted(reactions, key=lambda each: -abs(each.error))[:_WORST_SHOWN])


def _reactions(title: str, reactions: Iterable[ReactionResult]) -> None:
    rows = ((each.name, f"{each.reference:.2f}", f"{each.computed:.2f}", f"{each.error:+.2f}") for each in reactions)
    table(title, ("Reaction", "Reference", "Computed", "Error"), rows)
