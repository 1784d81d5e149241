"""The charge and multiplicity of a species whose file gives none. What cannot be told is refused."""

import re
from collections import Counter
from collections.abc import Sequence

from ase.data import atomic_numbers

from .errors import InputError
from .species import ELEMENTS, atom

_OPEN_D_OR_F = {*range(21, 29), *range(39, 47), *range(57, 79)}
_TRIPLETS = ("O2", "S2", "SO", "Se2", "NH", "PH", "NF", "NCl", "PF", "B2", "Al2", "Si2", "SiC")


def _composition(formula: str) -> Counter[str]:
    counts = Counter()
    for symbol, count in re.findall(r"([A-Z][a-z]?)(\d{0,4})", formula):
        counts[symbol] += int(count or 1)
    return counts


def charge_in_name(name: str, symbols: Sequence[str]) -> int:
    """By the signs that end the name: +1 for `H2+`, +2 for `Ca2+` and `Ca++`, and -2 for `SO4^2-`."""
    stem = name.rstrip("+-")
    signs = name[len(stem) :]
    charge = signs.count("+") - signs.count("-")
    if len(signs) == 1 and re.search("[2-9]$", stem) and _composition(stem[:-1]) == Counter(symbols):
        return charge * int(stem[-1])
    return charge


def usual_multiplicity(name: str, symbols: Sequence[str], charge: int) -> int:
    """An atom's ground state; the triplet of O2 and its like; otherwise the lowest that the electrons allow."""
    electrons = sum(atomic_numbers[symbol] for symbol in symbols) - charge
    if len(symbols) == 1 and not charge:
        return atom(symbols[0]).multiplicity
    is_methylene = Counter(symbols) == Counter("CHH") and not charge
    is_ionised_metal = len(symbols) == 1 and electrons in _OPEN_D_OR_F
    if is_methylene or is_ionised_metal or any(atomic_numbers[symbol] in _OPEN_D_OR_F for symbol in symbols):
        if len(symbols) == 1 and electrons in (28, 46, 78) and charge > 0:  # a full d shell, as in Cu+ and Zn2+
            return 1
        raise InputError(
            f"{name} has several low spin states. Give its charge and multiplicity, as `{charge} 3` on line 2."
        )
    if len(symbols) == 1 and 0 < electrons <= len(ELEMENTS):
        return atom(ELEMENTS[electrons - 1]).multiplicity
    is_like_imidogen = sorted(symbols) in (["H", "O"], ["H", "S"], ["C", "H"]) and electrons in (8, 16)
    return (
        3
        if is_like_imidogen or (Counter(symbols) in map(_composition, _TRIPLETS) and not charge)
        else 1 + electrons % 2
    )
