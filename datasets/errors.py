"""The two ways in which work fails on purpose: the input is wrong, or the calculation could not be done."""

import difflib
from collections.abc import Iterable


class XctuneError(Exception):
    """A failure whose message is written for the user."""


class InputError(XctuneError, ValueError):
    """Input that the user has to correct."""


class CalculationError(XctuneError):
    """Sound input on which a calculation failed."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_lower = {each.lower(): each for each in known}
    message = f"Unknown {kind} {name[:80]!r}."
    if nearest := difflib.get_close_matches(name[:80].lower(), by_lower, n=1, cutoff=0.5):
        message += f" Did you mean {by_lower[nearest[0]]!r}?"
    if 0 < len(by_lower) <= 12:
        message += f" Choose from: {', '.join(by_lower.values())}."
    return InputError(message)


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    known = list(known)
    for each in known:
        if each.lower() == name.strip().lower():
            return each
    raise unknown(kind, name, known)
