"""Results as CSV."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel


def as_csv(model: type[BaseModel], rows: Iterable[BaseModel]) -> str:
    columns = [*model.model_fields, *model.model_computed_fields]
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([_inert(getattr(row, column)) for column in columns] for row in rows)])
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    cell = " ".join(map(str, cell)) if isinstance(cell, list) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
