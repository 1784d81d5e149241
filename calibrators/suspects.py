"""References that look like a slip of sign or unit, judged against a first calculation."""

from collections.abc import Sequence

import numpy as np

from ..datasets.reactions import Reaction
from ..datasets.units import KCAL_PER

_SHOWN = 10
_SLIPS = {
    "has the opposite sign (a reference is products minus reactants)": -1.0,
    **{f"is in {unit}": factor for unit, factor in KCAL_PER.items() if factor != 1},
    **{f"is in kcal/mol but marked as {unit}": 1 / factor for unit, factor in KCAL_PER.items() if factor != 1},
}


def suspect_references(reactions: Sequence[Reaction], residuals: np.ndarray) -> list[str]:
    """A hybrid is seldom wrong by both 12 kcal/mol and half the value. If a slip explains such an error, say so."""
    notes = []
    for reaction, residual in zip(reactions, residuals, strict=False):
        computed = reaction.reference + residual
        if abs(residual) > max(12, abs(computed) / 2):
            miss, slip = min((abs(reaction.reference * factor - computed), slip) for slip, factor in _SLIPS.items())
            if miss < min(abs(residual) / 3, 3 + abs(computed) / 5):
                notes.append(
                    f"Check {reaction.name}: its reference is {reaction.reference:.4g} kcal/mol, but the first "
                    f"sweep gives {computed:.4g}. Perhaps the reference {slip}."
                )
    return notes[:_SHOWN] + [f"{len(notes) - _SHOWN} more references look wrong in such ways."] * (len(notes) > _SHOWN)
