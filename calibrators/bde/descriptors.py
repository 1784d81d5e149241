"""A computed bond as one row of numbers, for the published methods. It ignores the order of atoms and fragments."""

from collections.abc import Sequence

import numpy as np
from ase.data import atomic_numbers

from ..functional import TERMS
from . import graph
from .dissociation import Bond

_TERMS = ("HF", "LDA_X", "GGA_X_B88", "GGA_C_LYP", "LDA_C_VWN_RPA")
_NEIGHBOURS = ("H", "C", "N", "O")


def row(bond: Bond) -> dict[str, float]:
    """Side 1 is that of the bond's heavier atom or, between like atoms, of the lower energy."""
    assert bond.ends
    parent, whole = bond.species[0], bond.descriptions[0]
    numbers = np.array([atomic_numbers[symbol] for symbol in parent.symbols])
    values = {
        "computed BDE": bond.electronic,
        **{f"change in {term}": bond.terms[TERMS.index(term)] for term in _TERMS},
    }
    values |= {"bond length": graph.distances(parent)[bond.ends], "bond order": whole["orders"][bond.ends]}
    values |= {f"{name} of the molecule": value for name, value in _overall(whole, parent.electrons).items()}
    sides = zip(bond.ends, bond.species[1:], bond.descriptions[1:], strict=True)
    for side, (atom, fragment, own) in enumerate(sorted(sides, key=lambda s: (-numbers[s[0]], s[2]["terms"][0])), 1):
        orders = whole["orders"][atom].clip(min=0)
        near = {f"bonds to {symbol}": orders[numbers == atomic_numbers[symbol]].sum() for symbol in _NEIGHBOURS}
        near |= {"bonds to halogens": orders[np.isin(numbers, (9, 17, 35, 53))].sum(), "valence": orders.sum()}
        near |= {"atomic number": numbers[atom], "charge": whole["charges"][atom]}
        radical = _overall(own, fragment.electrons) | {
            "<S^2>": own["spin_square"],
            "largest spin density": own["spins"].max(),
        }
        radical["charge under the spin"] = own["spins"] @ own["charges"]
        values |= {f"{name} of atom {side}": value for name, value in near.items()}
        values |= {f"{name} of radical {side}": value for name, value in radical.items()}
    return {name: float(value) for name, value in values.items()}


def _overall(description: dict[str, np.ndarray], electrons: int) -> dict[str, float | np.ndarray]:
    homo, lumo = description["frontier"]
    overall = {"HOMO": homo, "LUMO": lumo, "electrons": electrons}
    return overall | {name: description[name] for name in ("dipole", "polarisability")}


def table(bonds: Sequence[Bond]) -> tuple[list[str], np.ndarray]:
    rows = [row(bond) for bond in bonds]
    return list(rows[0]), np.array([list(each.values()) for each in rows])
