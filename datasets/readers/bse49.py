"""BSE49: a `.db` file for each bond, whose reference is an electronic energy in kcal/mol.

It has a line `ref VALUE`, and for each species a block from `molc COEFFICIENT CHARGE MULTIPLICITY` to `end`. The bonds
that lose NO form the subset `Y-NO`. A file with no reference gives a reaction of no weight.
"""

import posixpath
from collections.abc import Sequence

from ..draft import Draft, LineError, Structure
from ..errors import InputError
from ..reactions import Reaction
from .files import Files, join
from .numbers import number, whole_number
from .xyz import read_atom


def tables(files: Files, folder: str) -> list[str]:
    folder = files.find(folder, "db-BSE49") or folder
    return [join(folder, name) for name in files.names(folder) if claims(files, name)]


def claims(files: Files, path: str) -> bool:
    return path.lower().endswith(".db")


def read(files: Files, paths: Sequence[str], draft: Draft) -> None:
    draft.declare("electronic")
    for path in paths:
        with draft.at(path):
            name, (reference, blocks) = (
                posixpath.basename(path)[: -len(".db")],
                _parse(files.text(path, errors="replace")),
            )
            subset = "Y-NO" if any(sorted(each.symbols) == ["N", "O"] for _, each in blocks) else "other"
            if draft.wants(subset):
                members = {
                    draft.species(f"{name} {i}", path, lambda each=each: each): n
                    for i, (n, each) in enumerate(blocks, 1)
                }
                draft.add(Reaction(name, members, reference or 0.0, float(reference is not None), subset=subset))


def _parse(text: str) -> tuple[float | None, list[tuple[float, Structure]]]:
    reference, blocks, heading, atoms = None, [], None, []
    for line, content in enumerate(text.splitlines(), 1):
        keyword, *values = content.partition("#")[0].lower().split() or [""]
        try:
            if keyword == "ref" and len(values) == 1 and reference is None:
                reference = number(values[0])
            elif keyword == "molc" and len(values) == 3 and not heading:
                heading, atoms = (number(values[0]), whole_number(values[1]), whole_number(values[2]), line), []
            elif keyword == "end" and heading and atoms:
                symbols, positions = zip(*atoms, strict=True)
                blocks.append((heading[0], Structure(symbols, positions, *heading[1:], is_unit_stated=True)))
                heading = None
            elif keyword and heading:
                atoms.append(read_atom(line, content))
            elif keyword:
                raise InputError(
                    f"Expected `ref VALUE` or `molc COEFFICIENT CHARGE MULTIPLICITY`, not {content[:40]!r}."
                )
        except InputError as error:
            raise LineError(line, str(error)) from None
    if heading or not blocks:
        raise InputError("Expected blocks from `molc` to `end`. The file may be cut short.")
    return reference, blocks
