"""The level of theory apart from the functional: the basis set and the integration grid."""

import re
from dataclasses import dataclass

from ..datasets.errors import unknown

_ZETAS = "DTQ5"
_DEF2 = ("SVP", "SVPD", "TZVP", "TZVPD", "TZVPP", "TZVPPD", "QZVP", "QZVPD", "QZVPP", "QZVPPD")
_POLARISATION = ("", "(d)", "(d,p)", "(2d)", "(2d,p)", "(2d,2p)", "(2df)", "(2df,p)", "(2df,2p)", "(3df)", "(3df,2p)")

# Each orbital basis, and the PySCF file that holds its effective core potentials. Fitting sets are left out on purpose.
BASES: dict[str, str | None] = {
    **dict.fromkeys(["STO-3G", "STO-6G", "3-21G", "4-31G", "DZVP", "DZVP2"]),
    **dict.fromkeys(
        f"{core}{diffuse}G{polarisation}"
        for core in ("6-31", "6-311")
        for diffuse in ("", "+", "++")
        for polarisation in (*_POLARISATION, "(2df,2pd)", "(3df,3pd)")
    ),
    **dict.fromkeys(f"{family}V{z}Z" for family in ("cc-p", "aug-cc-p", "cc-pC", "aug-cc-pwC") for z in _ZETAS),
    **dict.fromkeys(f"{aug}{family}-{n}" for aug in ("", "aug-") for family in ("pc", "pcseg") for n in range(5)),
    **dict.fromkeys((f"def2-{size}" for size in _DEF2), "def2-SVP"),
    **dict.fromkeys((f"ma-def2-{size}" for size in ("SVP", "TZVP", "TZVPP", "QZVP", "QZVPP")), "def2-SVP"),
    **dict.fromkeys((f"cc-pV{z}Z-PP" for z in _ZETAS), "cc-pVDZ-PP"),
    "LANL2DZ": "LANL2DZ",
}


def _spelling(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower()).replace("**", "(d,p)").replace("*", "(d)")


_BY_SPELLING = {_spelling(name): name for name in BASES}


def basis_name(text: str) -> str:
    """The usual name of the basis that `text` spells: `631g*` is 6-31G(d)."""
    if _spelling(text) not in _BY_SPELLING:
        raise unknown("basis", text, BASES)
    return _BY_SPELLING[_spelling(text)]


def element_basis(basis: str, atomic_number: int) -> str:
    """By convention, plain cc-pVnZ serves the elements that have no core to correlate or to replace."""
    if atomic_number <= 2:
        basis = re.sub("pw?CV", "pV", basis)
    return basis.removesuffix("-PP") if atomic_number < 29 else basis


@dataclass(frozen=True)
class Level:
    basis: str
    cartesian: bool
    grid: int  # PySCF's grid level

    @classmethod
    def of(cls, basis: str = "6-31G(d)", grid: int = 3, cartesian: bool | None = None) -> "Level":
        """Unless told otherwise, the split-valence double-zeta Pople sets are Cartesian, as they are in Gaussian."""
        basis = basis_name(basis)
        if cartesian is None:
            cartesian = bool(re.match(r"\d-\d\d\+*G", basis))
        return cls(basis, cartesian, grid)

    def __str__(self) -> str:
        return f"{self.basis} ({'Cartesian' if self.cartesian else 'spherical'}), grid level {self.grid}"
