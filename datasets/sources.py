"""Datasets by what a user calls them: `NAME` or `PATH`, and optionally `:SUBSET,SUBSET`."""

import os
from pathlib import Path

from .builtin import BUILT_IN, built_in
from .errors import InputError, unknown
from .reactions import Dataset


def split_source(source: str) -> tuple[str, list[str]]:
    name, colon, subsets = source.rpartition(":")
    return (name, [each.strip() for each in subsets.split(",") if each.strip()]) if colon else (source, [])


def local_path(source: str, folder: Path | None = None) -> tuple[Path, list[str]] | None:
    """The file or folder that `source` names, and its subsets. A built-in set's name comes first."""
    for name, subsets in ((source, []), split_source(source)):
        path = (folder or Path()) / os.path.expanduser(name)  # noqa: PTH111 - pathlib's raises for an unknown user
        if name and name.lower() not in BUILT_IN and os.path.exists(path):  # noqa: PTH110 - as it does for a long name
            return path, subsets
    return None


def load_dataset(source: str) -> Dataset:
    """A built-in set, or one in any layout that xctune reads. Raises `InputError` with every problem that it has."""
    if found := local_path(source):
        from .readers import read_path

        return read_path(*found)
    name, subsets = split_source(source)
    if name.lower() in BUILT_IN:
        return built_in(name).select(subsets)
    if os.sep in name or Path(name).suffix:
        raise InputError(f"There is no file or folder {name!r}.")
    raise unknown("dataset", name, BUILT_IN)
