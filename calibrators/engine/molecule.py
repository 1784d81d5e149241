"""Species as PySCF molecules. PySCF is given numbers and parsed basis data, never a user's text."""

import contextlib
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from pyscf import gto, scf
from pyscf.lib.exceptions import BasisNotFoundError

from ...datasets.errors import InputError
from ...datasets.species import Species
from ..level import BASES, Level, element_basis

# PySCF would take a file of the basis' name over its own data. It ignores blanks, and no file's name is this long.
_NO_FILE = " " * 256


@cache
def _basis_data(basis: str, symbol: str) -> tuple[list, list]:
    """The element's shells and its effective core potential. Each is empty where the basis has none."""
    basis = element_basis(basis, gto.charge(symbol))
    try:
        with warnings.catch_warnings(action="ignore"):
            shells = gto.basis.load(basis + _NO_FILE, symbol)
    except BasisNotFoundError:
        return [], []
    source = BASES[basis]
    return shells, gto.basis.load_ecp(source + _NO_FILE, symbol) if source else []


@cache
def _atom(symbol: str, level: Level) -> gto.Mole:
    return _build((symbol,), ((0.0, 0.0, 0.0),), 0, None, level)


def _build(
    symbols: Sequence[str], positions: Sequence[Sequence[float]], charge: int, unpaired: int | None, level: Level
) -> gto.Mole:
    data = {symbol: _basis_data(level.basis, symbol) for symbol in symbols}
    return gto.M(
        # Numbered labels let each atom have its own share of the grid.
        atom=[(f"{symbol}{i}", position) for i, (symbol, position) in enumerate(zip(symbols, positions, strict=True))],
        basis={symbol: shells for symbol, (shells, _) in data.items()},
        ecp={symbol: ecp for symbol, (_, ecp) in data.items() if ecp},
        charge=charge,
        spin=unpaired,
        cart=level.cartesian,
        verbose=0,
        dump_input=False,
        parse_arg=False,
    )


def molecule(species: Species, level: Level) -> gto.Mole:
    return _build(species.symbols, species.positions, species.charge, species.multiplicity - 1, level)


def basis_sizes(all_species: Sequence[Species], level: Level) -> list[int]:
    """Each species' number of basis functions. Refuses species that the basis cannot describe."""
    lacking = {s: each.name for each in all_species for s in each.symbols if not _basis_data(level.basis, s)[0]}
    if lacking:
        listed = ", ".join(f"{symbol} (in {name})" for symbol, name in lacking.items())
        raise InputError(f"The basis {level.basis} has no functions for {listed}. The def2 sets cover more elements.")
    sizes = []
    for species in all_species:
        atoms = [_atom(symbol, level) for symbol in species.symbols]
        valence = sum(atom.nelectron for atom in atoms) - species.charge
        sizes.append(sum(atom.nao for atom in atoms))
        unpaired = species.multiplicity - 1
        if valence < unpaired or (valence + unpaired) // 2 > sizes[-1]:
            raise InputError(
                f"The basis {level.basis} cannot hold {species.name} at charge {species.charge} and multiplicity "
                f"{species.multiplicity}: it has {sizes[-1]} functions for {valence} electrons."
            )
    return sizes


def fitting_basis(species: Species) -> dict[str, list]:
    return {symbol: _fitting_shells(symbol) for symbol in species.symbols}


def fitting_size(species: Species, level: Level) -> int:
    """The number of fitting functions, or 0 where they would not serve: beyond krypton they fit no core."""
    if any(gto.charge(symbol) > 36 and not _basis_data(level.basis, symbol)[1] for symbol in species.symbols):
        return 0
    momenta = [shell[0] for symbol in species.symbols for shell in _fitting_shells(symbol)]
    return sum((n + 1) * (n + 2) // 2 if level.cartesian else 2 * n + 1 for n in momenta)


@cache
def _fitting_shells(symbol: str) -> list:
    return gto.basis.load("def2-universal-jkfit" + _NO_FILE, symbol)


def _guessed_orbitals(guess: Callable[[gto.Mole], Any], mol: gto.Mole) -> np.ndarray:
    with contextlib.chdir(Path(__file__).parent):  # PySCF looks for a file `ano` in the working folder
        density = guess(mol)
    return (density.mo_coeff * np.sqrt(density.mo_occ))[:, density.mo_occ > 0]


@cache
def _atomic_orbitals(symbol: str, level: Level) -> np.ndarray:
    return _guessed_orbitals(scf.hf.init_guess_by_minao, _atom(symbol, level))


def superposed_atoms(species: Species, level: Level) -> np.ndarray:
    """Orbitals C, (basis functions, any), such that C C^T is the sum of the spherical atoms' densities."""
    return scipy.linalg.block_diag(*(_atomic_orbitals(symbol, level) for symbol in species.symbols))


def hueckel_orbitals(mol: gto.Mole) -> np.ndarray:
    return _guessed_orbitals(scf.hf.init_guess_by_huckel, mol)
