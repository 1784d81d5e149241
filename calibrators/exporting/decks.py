"""Input files. They hold numbers and names from this module, and no text of a user's."""

import re

from ase.data import atomic_numbers

from ...datasets.errors import InputError
from ...datasets.species import Species
from ..functional import CORRELATIONS, DECIMALS, EXCHANGES, SLATER, Functional, fixed_point
from ..level import BASES, Level, element_basis

_NOT_RUN = "This spelling follows the {} manual. xctune's tests have not run it in the program."
_FIRST_WITH_CORE_POTENTIAL = {"def2-SVP": 37, "cc-pVDZ-PP": 29, "LANL2DZ": 11}  # atomic numbers


def _atoms(species: Species) -> list[str]:
    atoms = zip(species.symbols, species.positions, strict=True)
    return [f"{symbol:2} {x:14.8f} {y:14.8f} {z:14.8f}" for symbol, (x, y, z) in atoms]


def _with_core_potential(species: Species, level: Level) -> list[str]:
    first = _FIRST_WITH_CORE_POTENTIAL.get(BASES[level.basis] or "", 1000)
    return [symbol for symbol in dict.fromkeys(species.symbols) if atomic_numbers[symbol] >= first]


def _element_bases(species: Species, level: Level) -> dict[str, str]:
    return {symbol: element_basis(level.basis, atomic_numbers[symbol]) for symbol in species.symbols}


def _starred(basis: str) -> str:
    return basis.replace("(d,p)", "**").replace("(d)", "*")


def _require_basis(program: str, level: Level, known: str) -> None:
    if not re.fullmatch(known, level.basis):
        raise InputError(
            f"{program} has no built-in {level.basis}. Export with another --basis, and replace that by the data from "
            "the Basis Set Exchange."
        )


def _text(*lines: str | None) -> str:
    return "".join(f"{line}\n" for line in lines if line is not None)


def pyscf(functional: Functional, level: Level, species: Species) -> str:
    bases = _element_bases(species, level)
    potentials = dict.fromkeys(_with_core_potential(species, level), BASES[level.basis])
    return _text(
        f"# {functional}",
        "from pyscf import dft, gto\n",
        'atoms = """',
        *_atoms(species),
        '"""',
        f"basis = {level.basis if set(bases.values()) == {level.basis} else bases!r}",
        f"mol = gto.M(atom=atoms, basis=basis, cart={level.cartesian}, charge={species.charge}, "
        f"spin={species.multiplicity - 1}{f', ecp={potentials!r}' if potentials else ''})",
        f"mf = dft.KS(mol, xc={functional.pyscf_xc!r})",
        f"mf.grids.level = {level.grid}",
        "mf.kernel()",
    )


def gaussian(functional: Functional, level: Level, species: Species) -> str:
    """Gaussian scales gradient corrections: each option is two five-digit fields of a weight times 10,000."""
    rounded = [round(weight, DECIMALS) for weight in functional.weights]
    if rounded != list(functional.weights):
        flags = " ".join(f"--{name} {weight:g}" for name, weight in zip(("a0", "ax", "ac"), rounded, strict=True))
        raise InputError(
            f"Gaussian takes weights of four decimals. `xctune evaluate` with {flags} gives the error at the rounded "
            "point, and its result can be exported."
        )
    _require_basis("Gaussian", level, r"STO-.G|\d-\d+\+*G.*|(aug-)?cc-pV.Z|def2-(SVP|TZVPP?|QZVPP?)|LANL2DZ|DZVP2?")
    a0, ax, ac = (round(weight * 10_000) for weight in functional.weights)
    fields = {76: (10_000, a0), 77: (ax, 10_000 - a0), 78: (ac, 10_000)}
    options = " ".join(f"IOp(3/{number}={first:05}{second:05})" for number, (first, second) in fields.items())
    basis = re.sub("^DZVP", "DGDZVP", level.basis.replace("def2-", "Def2"))
    keyword = functional.exchange.replace("B88", "B") + functional.correlation
    is_unconfirmed = functional.correlation in ("PW91", "PBE")
    return _text(
        f"! {_NOT_RUN.format('Gaussian')}",
        f"! The output should echo ScaHFX={functional.a0:.6f}. Run Opt and Freq as separate jobs.",
        "! That Gaussian splits this correlation into the same local part is unconfirmed." if is_unconfirmed else None,
        f"#P {keyword}/{basis} {'6D 10F' if level.cartesian else '5D 7F'}",
        f"{options}\n",
        f"{functional}\n",
        f"{species.charge} {species.multiplicity}",
        *_atoms(species),
        "",
    )


_NWCHEM_EXCHANGES = {"B88": "becke88", "PW91": "xperdew91", "mPW": "mpw91", "G96": "gill96", "PBE": "xpbe96"}
_NWCHEM_CORRELATIONS = {  # (local part, GGA)
    "LYP": ("vwn_1_rpa", "lyp"),
    "V5LYP": ("vwn_5", "lyp"),
    "P86": ("perdew81", "perdew86 nonlocal"),
    "VP86": ("vwn_5", "perdew86 nonlocal"),
    "PW91": ("pw91lda", "perdew91 nonlocal"),
    "PBE": ("pw91lda", "cpbe96 nonlocal"),
}
_NWCHEM_PW91 = (
    "# NWChem's PW91 exchange has the constants of Libxc's GGA_X_PW91_MOD. That lowers total energies by about\n"
    "# 1e-4 hartree a heavy atom, and moves atomization energies by about 0.01%."
)
_NWCHEM_BASES = {"DZVP": "dzvp_dft_orbital", "DZVP2": "dzvp2_dft_orbital", "LANL2DZ": "lanl2dz_ecp"}


def nwchem(functional: Functional, level: Level, species: Species) -> str:
    """`nonlocal` is the gradient correction alone, so the local part beside it keeps its whole weight."""
    pople = r"6-311?\+*G(\(d(,p)?\))?|6-311\+G\(2d,p\)|6-311\+\+G\((2d,2p|3df,3pd)\)"
    pople += r"|6-311G\(2df,2pd\)|6-31G\((2df,p|3df,3pd)\)"
    _require_basis("NWChem", level, rf"{pople}|(?!6-31|ma-).*")
    a0, ax, ac = functional.weights
    local, gga = _NWCHEM_CORRELATIONS[functional.correlation]
    exchange = f"{_NWCHEM_EXCHANGES[functional.exchange]} nonlocal"
    terms = {"HFexch": a0, "slater": 1 - a0, exchange: ax, local: 1 if "nonlocal" in gga else 1 - ac, gga: ac}
    libraries = {s: _NWCHEM_BASES.get(name, _starred(name)) for s, name in _element_bases(species, level).items()}
    potentials = [
        f"  {s} library {'def2-ecp' if 'def2' in level.basis else libraries[s]}"
        for s in _with_core_potential(species, level)
    ]
    return _text(
        f"# {functional}",
        _NWCHEM_PW91 if functional.exchange == "PW91" else None,
        f"charge {species.charge}",
        "geometry units angstrom noautosym noautoz nocenter",
        *_atoms(species),
        "end",
        f"basis {'cartesian' if level.cartesian else 'spherical'}",
        *(f"  {symbol} library {library}" for symbol, library in libraries.items()),
        "end",
        *(["ecp", *potentials, "end"] if potentials else []),
        "dft",
        f"  xc {' '.join(f'{name} {fixed_point(weight)}' for name, weight in terms.items() if weight)}",
        f"  mult {species.multiplicity}",
        "  grid xfine",
        "end",
        "task dft energy",
    )


def psi4(functional: Functional, level: Level, species: Species) -> str:
    _require_basis("Psi4", level, r"6-31\+*G(\(d(,p)?\))?|(?!6-31[+G]|4-31|ma-|DZVP2|(aug-)?pc-|.*-PP).*")

    def weighted(*names: str) -> dict[str, dict[str, float]]:
        return {name: {"alpha": round(functional.grid_terms[name], 12)} for name in names}

    return _text(
        f"# {functional}",
        "molecule {",
        f"{species.charge} {species.multiplicity}",
        *_atoms(species),
        "symmetry c1",
        "}",
        f"set basis {level.basis}",
        f"set puream {str(not level.cartesian).lower()}",
        f"set reference {'uks' if species.multiplicity > 1 else 'rks'}",
        "set scf_type pk",
        "calibrated = {",
        "    'name': 'xctune',",
        f"    'x_hf': {{'alpha': {functional.a0!r}}}," if functional.a0 else None,
        f"    'x_functionals': {weighted(SLATER, EXCHANGES[functional.exchange])},",
        f"    'c_functionals': {weighted(*CORRELATIONS[functional.correlation])},",
        "}",
        "energy('scf', dft_functional=calibrated)",
    )


_QCHEM_TERMS = {
    **{SLATER: "X Slater", "GGA_X_B88": "X B88", "GGA_X_PW91": "X PW91", "GGA_X_MPW91": "X mPW91"},
    **{"GGA_X_G96": "X G96", "GGA_X_PBE": "X PBE", "GGA_C_LYP": "C LYP", "GGA_C_P86": "C P86", "GGA_C_PW91": "C PW91"},
    **{"GGA_C_PBE": "C PBE", "GGA_C_P86VWN": "C P86VWN5", "LDA_C_VWN_RPA": "C VWN1RPA", "LDA_C_VWN": "C VWN5"},
    **{"LDA_C_PZ": "C PZ81", "LDA_C_PW": "C PW92", "LDA_C_PW_MOD": "C PW92"},
}


def qchem(functional: Functional, level: Level, species: Species) -> str:
    _require_basis("Q-Chem", level, r"(?!ma-|DZVP|4-31).*")
    terms = {_QCHEM_TERMS[name]: round(weight, 12) for name, weight in functional.grid_terms.items()} | {
        "K": functional.a0
    }
    potential = "def2-ECP" if "def2" in level.basis else level.basis.replace("LANL2DZ", "fit-LANL2DZ")
    return _text(
        "$comment",
        str(functional),
        _NOT_RUN.format("Q-Chem"),
        "That Q-Chem takes a negative weight is unconfirmed." if min(terms.values()) < 0 else None,
        "The name of PW91 exchange is unconfirmed." if functional.exchange == "PW91" else None,
        "$end\n\n$molecule",
        f"{species.charge} {species.multiplicity}",
        *_atoms(species),
        "$end\n\n$rem",
        "EXCHANGE gen",
        "CORRELATION none",
        f"BASIS {_starred(level.basis)}",
        f"ECP {potential}" if _with_core_potential(species, level) else None,
        f"PURECART {2222 if level.cartesian else 1111}",
        "$end\n\n$xc_functional",
        *(f"{name} {fixed_point(weight)}" for name, weight in terms.items() if weight),
        "$end",
    )
