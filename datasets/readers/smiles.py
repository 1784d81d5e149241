"""Bond energies as a table of `smiles`, `bond` and `reference`, and optionally `name`, `unit` and `energy`."""

import re
from collections.abc import Sequence

from ..draft import Draft
from ..errors import InputError
from ..reactions import Energy, SmilesBond
from ..units import KCAL_PER, energy_unit
from .files import Files, join
from .tables import SUFFIXES, read_table

_SYNONYMS = {"bde": "reference", "ref": "reference", "kind": "energy"}
_ENERGY = re.compile(r"electronic|enthalpy|298(\.15)?\s*k?(?![a-z])")


def tables(files: Files, folder: str) -> list[str]:
    paths = (join(folder, name) for name in files.names(folder) if name.lower().endswith(SUFFIXES))
    return [path for path in paths if claims(files, path)]


def claims(files: Files, path: str) -> bool:
    try:
        return bool(read_table(files, path, ("smiles",)))
    except InputError:
        return False


def read(files: Files, paths: Sequence[str], draft: Draft) -> None:
    for path in paths:
        with draft.at(path):
            table = read_table(files, path, ("smiles", "bond", "reference"), ("name", "unit", "energy"), _SYNONYMS)
            heading, numbers = table.qualifier("reference"), table.numbers("reference")
            if _ENERGY.search(heading):
                draft.declare(_energy(heading))
            unit = _ENERGY.sub("", heading).strip(" _-()[],")
            for line, cells in table.rows:
                with draft.at(path, line):
                    row = table.record(cells)
                    if row.get("energy"):
                        draft.declare(_energy(row["energy"].lower()))
                    reference = numbers(row["reference"]) * KCAL_PER[energy_unit(row.get("unit") or unit or "kcal/mol")]
                    name = row.get("name") or f"{row['smiles'][:150]} {row['bond']}"
                    draft.add_bond(SmilesBond(name, row["smiles"], row["bond"], reference))


def _energy(text: str) -> Energy:
    if not (found := _ENERGY.search(text)):
        raise InputError(f"An energy is `electronic` or `enthalpy`, not {text[:40]!r}.")
    return "electronic" if found[0] == "electronic" else "enthalpy"
