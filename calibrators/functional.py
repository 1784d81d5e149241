"""The three-parameter hybrid (ACM3) and the terms that it weights.

Exc = a0 Ex(HF) + (1 - a0 - aX) Ex(Slater) + aX Ex(GGA) + (1 - aC) Ec(local) + aC Ec(GGA)
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# Libxc's names. The position in each table, from 1, is the published method's code.
EXCHANGES = {
    "B88": "GGA_X_B88",
    "PW91": "GGA_X_PW91",
    "mPW": "GGA_X_MPW91",
    "G96": "GGA_X_G96",
    "PBE": "GGA_X_PBE",
}
CORRELATIONS = {  # (GGA, its local part)
    "LYP": ("GGA_C_LYP", "LDA_C_VWN_RPA"),
    "P86": ("GGA_C_P86", "LDA_C_PZ"),
    "PW91": ("GGA_C_PW91", "LDA_C_PW"),
    "PBE": ("GGA_C_PBE", "LDA_C_PW_MOD"),
    "VP86": ("GGA_C_P86VWN", "LDA_C_VWN"),
    "V5LYP": ("GGA_C_LYP", "LDA_C_VWN"),
}
SLATER = "LDA_X"
EXACT_EXCHANGE = "HF"
HARTREE = "hartree"  # all that no functional changes: kinetic, nuclear and Coulomb energies

GRID_TERMS = (SLATER, *EXCHANGES.values(), *dict.fromkeys(term for pair in CORRELATIONS.values() for term in pair))
TERMS = (HARTREE, EXACT_EXCHANGE, *GRID_TERMS)

WEIGHT_NAMES = ("a0", "ax", "ac")
DECIMALS = 4  # trials are run at weights of this precision, so that the digits reported are the ones computed


class Pair(NamedTuple):
    exchange: str
    correlation: str

    def __str__(self) -> str:
        return f"{self.exchange}/{self.correlation}"


@dataclass(frozen=True)
class Functional:
    exchange: str
    correlation: str
    a0: float
    ax: float
    ac: float

    @property
    def pair(self) -> Pair:
        return Pair(self.exchange, self.correlation)

    @property
    def weights(self) -> tuple[float, float, float]:
        return self.a0, self.ax, self.ac

    @property
    def grid_terms(self) -> dict[str, float]:
        """The weight of each Libxc functional. Slater's can be negative."""
        gga, local = CORRELATIONS[self.correlation]
        return {SLATER: 1 - self.a0 - self.ax, EXCHANGES[self.exchange]: self.ax, local: 1 - self.ac, gga: self.ac}

    @property
    def coefficients(self) -> list[float]:
        """What each of `TERMS` is multiplied by in the total energy."""
        weighted = {HARTREE: 1.0, EXACT_EXCHANGE: self.a0, **self.grid_terms}
        return [weighted.get(term, 0.0) for term in TERMS]

    @cached_property
    def pyscf_xc(self) -> str:
        """The functional as PySCF's `xc`, whose parser fails on exponents and on a minus sign between terms."""
        terms = [f"{fixed_point(w)}*{term}" for term, w in {EXACT_EXCHANGE: self.a0, **self.grid_terms}.items()]
        return f"{' + '.join(terms[:3])}, {' + '.join(terms[3:])}"

    def __str__(self) -> str:
        return f"{self.pair} ({', '.join(map(fixed_point, self.weights))})"


def fixed_point(weight: float) -> str:
    digits = f"{round(weight, 12) + 0.0:.12f}".rstrip("0")
    return digits + "0" if digits.endswith(".") else digits


B3LYP = Functional("B88", "LYP", 0.20, 0.72, 0.81)
PBE0 = Functional("PBE", "PBE", 0.25, 0.75, 1.0)
BASELINES = {"B3LYP": B3LYP, "PBE0": PBE0}
