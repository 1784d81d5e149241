"""Energy units (CODATA 2018). Reactions are held in kcal/mol, species' totals in hartree, lengths in angstrom."""

import re
import unicodedata

from .errors import unknown

KCAL_PER_HARTREE = 627.5094740631
ANGSTROM_PER_BOHR = 0.529177210903
PICOMETRES_PER_ANGSTROM = 100.0

KCAL_PER = {"kcal/mol": 1.0, "kJ/mol": 1 / 4.184, "eV": 23.060547830619, "hartree": KCAL_PER_HARTREE}

_SPELLINGS = {
    "kcal/mol": r"kcal(/?mole?|permole?|mol1)?",
    "kJ/mol": r"kj(/?mole?|permole?|mol1)?",
    "eV": r"ev|electronvolts?",
    "hartree": r"hartrees?|ha|eh|au",
}


def energy_unit(text: str) -> str:
    """The key of `KCAL_PER` that `text` spells, such as "kJ/mol" for `kJ mol-1`."""
    bare = re.sub(r"[^a-z0-9/]", "", unicodedata.normalize("NFKC", text).lower())
    for unit, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, bare):
            return unit
    raise unknown("energy unit", text, KCAL_PER)
