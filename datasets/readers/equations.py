"""Reactions as text."""

import re
from collections.abc import Callable, Sequence

from ..errors import InputError
from .numbers import number

_SPACED_ARROW = re.compile(r"(?:(?<=\s)|^)(?:<?[-–—=]{1,3}>|=|[→⟶⇒⇌↔])(?=\s|$)")
_ARROW = re.compile(r"->|=>|[→⟶⇒⇌↔]")
_COEFFICIENT = re.compile(r"(\d*[.,]?\d+)(?:/([1-9]\d*))?\s*[*×]?\s*(.+)", re.ASCII)
_ELECTRON = ("e-", "e")  # its energy is zero
_LONGEST = 2000  # characters


def parse_equation(text: str, is_species: Callable[[str], bool]) -> list[tuple[str, float]]:
    """The terms of `H2O -> 2 H + O`, with products positive. Known names settle what `2H+O` means."""
    text = " ".join(text.replace("−", "-").split())
    sides = (_SPACED_ARROW if _SPACED_ARROW.search(text) else _ARROW).split(text)
    if len(sides) != 2 or not all(side.strip() for side in sides) or len(text) > _LONGEST:
        raise InputError(f"Expected a reaction such as `H2O -> 2 H + O`, not {text[:80]!r}.")

    def term(text: str) -> tuple[str, float]:
        if is_species(text) or not (counted := _COEFFICIENT.fullmatch(text)):
            return text, 1.0
        return counted[3], number(counted[1]) / number(counted[2] or "1")

    def terms(text: str) -> list[tuple[str, float]]:
        unspaced = [term(part.strip()) for part in re.split(r"\+(?=\s?[^+\s])", text)]
        return [term(text)] if is_species(term(text)[0]) else unspaced

    signed = [(sign, part.strip()) for sign, side in zip((-1, 1), sides, strict=True) for part in side.split(" + ")]
    return [
        (name, sign * n)
        for sign, part in signed
        for name, n in terms(part)
        if is_species(name) or name not in _ELECTRON
    ]


def parse_alternating(cells: Sequence[str]) -> list[tuple[str, float]]:
    """The terms of `-1, H2O, 2, H, 1, O`, as ACCDB and GSCDB write them."""
    if not cells or len(cells) % 2:
        raise InputError("Expected a coefficient and a species in turn.")
    return [(name.strip(), number(count)) for count, name in zip(cells[::2], cells[1::2], strict=True)]
