"""xctune's own layout: `reactions.csv`, `distances.csv` or both, and a `NAME.xyz` for each species."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..draft import Draft, Structure
from ..errors import InputError, choose
from ..reactions import Distance, Reaction
from ..species import ELEMENTS
from ..units import KCAL_PER, energy_unit
from .equations import parse_equation
from .files import Files, beside
from .numbers import Numbers, whole_number
from .tables import SUFFIXES, Table, read_table
from .xyz import XyzFolder

_OPTIONAL = ("weight", "split", "subset", "unit")
_SYNONYMS = {"ref": "reference", "id": "name", "equation": "reaction", "dataset": "subset", "molecule": "species"}
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_ATOM = re.compile(r"([A-Za-z]{1,2})\^?(\d?[-+]|\+\+|--)?")


def tables(files: Files, folder: str) -> list[str]:
    found = (files.find(folder, *(stem + suffix for suffix in SUFFIXES)) for stem in ("reactions", "distances"))
    return [path for path in found if path]


def claims(files: Files, path: str) -> bool:
    """It is the layout of any table that no other claims."""
    return False


def read(files: Files, paths: Sequence[str], draft: Draft) -> None:
    species = _Species(files, beside(paths[0]), draft)
    for path in paths:
        is_distances = "distance" in path.rpartition("/")[2].lower()
        columns = ("species", "atom1", "atom2") if is_distances else ("reaction",)
        with draft.at(path):
            table = read_table(files, path, ("name", *columns, "reference"), _OPTIONAL, _SYNONYMS)
            numbers = table.numbers("reference", "weight")
            unit = _heading_unit(table, is_distances)
            for line, cells in table.rows:
                with draft.at(path, line):
                    row = table.record(cells)
                    if not draft.wants(row.get("subset", "")):
                        continue
                    if is_distances:
                        atoms = whole_number(row["atom1"]) - 1, whole_number(row["atom2"]) - 1
                        _require_angstrom(row.get("unit", ""))
                        draft.add(
                            Distance(species=species.load(row["species"]), atoms=atoms, **_common(row, numbers, 1))
                        )
                    else:
                        terms = parse_equation(row["reaction"], species.exists)
                        coefficients = draft.coefficients(terms, species.load)
                        draft.add(Reaction(coefficients=coefficients, **_common(row, numbers, _scale(row, unit))))
            _require_one_unit(table, unit)


def _common(row: Mapping[str, str], numbers: Numbers, scale: float) -> dict[str, Any]:
    return {
        "name": " ".join(row["name"].split()),
        "reference": scale * numbers(row["reference"]),
        "weight": numbers(row.get("weight") or "1"),
        "split": _SPLITS[choose("split", row.get("split") or "train", _SPLITS)],
        "subset": row.get("subset", ""),
    }


def _heading_unit(table: Table, is_distances: bool) -> str | None:
    """The unit in a heading such as `Reference energy (kJ/mol)`."""
    written = re.sub(r"^(?:(?:energy|value|length|distance|in)(?:[\s_(\[/]+|$))+", "", table.qualifier("reference"))
    if is_distances:
        return _require_angstrom(written)
    return energy_unit(written) if written else None


def _require_angstrom(unit: str) -> None:
    if unit.lower() not in ("", "a", "å", "ang", "angstrom", "angstroms"):
        raise InputError(f"Distances are given in angstrom, not in {unit[:40]!r}.")


def _scale(row: Mapping[str, str], heading_unit: str | None) -> float:
    unit = energy_unit(row["unit"]) if row.get("unit") else heading_unit or "kcal/mol"
    if heading_unit and unit != heading_unit:
        raise InputError(f"The row's unit is {unit}, but the header's is {heading_unit}.")
    return KCAL_PER[unit]


def _require_one_unit(table: Table, heading_unit: str | None) -> None:
    """A unit that is typed in the first row only may be meant for all."""
    if "unit" in table.header and "reaction" in table.header and not heading_unit:
        column = table.header.index("unit")
        first, *others = (cells[column] if column < len(cells) else "" for _, cells in table.rows or [(0, [])])
        if len(others) > 1 and not any(others) and first and not first.lower().startswith("kcal"):
            raise InputError(f"Only the first row has a unit, {first[:40]!r}. Give the other rows theirs.")


class _Species(XyzFolder):
    """An atom or its ion needs no file. `Co` is cobalt, even beside a `CO.xyz`."""

    def _atom(self, name: str) -> tuple[str, str] | None:
        if name in self.paths or not (found := _ATOM.fullmatch(name)):
            return None
        letters, charge = found[1], found[2] or ""
        symbol = letters.capitalize()
        is_formula = len(letters) == 2 and all(letter in ELEMENTS for letter in letters.upper())
        if letters != symbol if is_formula else self.match(name):
            return None
        # `H2+` is a molecule, where `Ca2+` is an atom.
        is_dimer = charge[:1] == "2" and symbol in (
            "H",
            "He",
            "Li",
            "B",
            "C",
            "N",
            "O",
            "F",
            "Na",
            "P",
            "S",
            "Cl",
            "Br",
            "I",
        )
        return (symbol, charge) if symbol in ELEMENTS and not is_dimer else None

    def exists(self, name: str) -> bool:
        return bool(self._atom(name) or self.match(name))

    def load(self, name: str) -> str:
        if not (atom := self._atom(name)):
            return super().load(name)
        name = "".join(atom)
        return self._draft.species(name, name, lambda: Structure((atom[0],), ((0.0, 0.0, 0.0),)))
