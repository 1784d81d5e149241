"""Printing for a person, or for a program."""

import functools
import importlib
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table

console = Console(markup=False, highlight=False, emoji=False)  # names are users' text
_NOTES_SHOWN = 15


@functools.singledispatch
def report(result: BaseModel) -> None:
    """`reports` registers how each model is printed."""
    raise NotImplementedError(type(result))


def show(result: BaseModel, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json())
    else:
        importlib.import_module(".reports", __package__)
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


def notes(texts: Sequence[str]) -> None:
    """Assumed spin states can run to hundreds, so they come last and are cut short."""
    texts = sorted(texts, key=lambda text: "was taken to have" in text)
    if texts:
        say("\nNotes", "bold")
    for text in texts[:_NOTES_SHOWN]:
        say(text, "yellow")
    if len(texts) > _NOTES_SHOWN:
        say(f"And {len(texts) - _NOTES_SHOWN} more, which --json lists.", "yellow")
