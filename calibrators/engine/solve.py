"""One species at one functional: converge on the coarse grid, then take the energy's terms on the fine one.

The energy is variational, so a density from the coarse grid leaves an error of second order.
"""

import contextlib
from typing import Any, NamedTuple

import numpy as np
from pyscf import gto, scf

from ..functional import EXACT_EXCHANGE, GRID_TERMS, HARTREE, TERMS, Functional
from ..solution import NotConverged, Solution
from .kohn_sham import KohnSham, kohn_sham
from .molecule import hueckel_orbitals, superposed_atoms
from .quadrature import Orbitals
from .stability import way_down
from .system import System

_REAL_GAIN = 1e-5  # hartree: less is only the orientation of a degenerate shell on the grid
_CONTAMINATION = 0.05  # in <S^2>
_GAIN_WORTH_CONTAMINATION = 1.6e-3  # hartree, or 1 kcal/mol
_MAX_DESCENTS = 4
_TRANSITION_METALS = {*range(21, 30), *range(39, 48), *range(57, 80)}
_LEVEL_SHIFT = 0.3  # hartree


class Solved(NamedTuple):
    solver: KohnSham
    solution: Solution


def solve(
    system: System, functional: Functional, start: np.ndarray | None = None, check_state: bool = True, cycles: int = 30
) -> Solution:
    """`start` is an earlier solution's orbitals. With `check_state`, an open shell's lowest state is sought."""
    if not system.mol.nelectron:  # such as the bare proton
        terms = [system.nuclear_repulsion if term == HARTREE else 0.0 for term in TERMS]
        return Solution(np.array(terms), np.array(0.0), np.zeros((1, system.mol.nao, 0), np.float32))
    return lowest_state(system, functional, start, check_state, cycles).solution


def lowest_state(
    system: System, functional: Functional, start: np.ndarray | None = None, check_state: bool = True, cycles: int = 30
) -> Solved:
    first = superposed_atoms(system.species, system.level) if start is None else start
    solver = converge(system, functional, first, cycles)
    if not (check_state and system.mol.spin):
        return Solved(solver, solution_of(solver, functional))
    solved = _descend(solver, functional, cycles)
    if any(gto.charge(symbol) in _TRANSITION_METALS for symbol in system.species.symbols):
        # An open d shell has several true minima, and the atoms' densities may lead to a high one, as in FeO.
        with contextlib.suppress(NotConverged):
            other = _descend(converge(system, functional, hueckel_orbitals(system.mol), cycles), functional, cycles)
            solved = other if _is_lower(other, solved, functional) else solved
    return solved


def _is_lower(one: Solved, other: Solved, functional: Functional) -> bool:
    """A slight gain that is bought with spin contamination, as by CH at PBE0, is an artefact and no other state."""
    is_contaminated = one.solution.spin_square > other.solution.spin_square + _CONTAMINATION
    gain = other.solution.energy(functional) - one.solution.energy(functional)
    return gain > (_GAIN_WORTH_CONTAMINATION if is_contaminated else _REAL_GAIN)


def _descend(solver: KohnSham, functional: Functional, cycles: int) -> Solved:
    """Leads an open shell down from a saddle point."""
    solved = Solved(solver, solution_of(solver, functional))
    for _ in range(_MAX_DESCENTS):
        if (orbitals := way_down(solved.solver)) is None:
            break
        solver = _second_order(solver.system, functional, orbitals, solver.mo_occ, cycles)
        if not solver.converged or not _is_lower(
            lower := Solved(solver, solution_of(solver, functional)), solved, functional
        ):
            break
        solved = lower
    return solved


def converge(system: System, functional: Functional, start: np.ndarray, cycles: int = 30) -> KohnSham:
    """DIIS; failing that, DIIS with a level shift; failing that, the second-order solver.

    `start` holds each spin's orbitals, or those of a guess at the total density.
    """
    solver = kohn_sham(system, functional)
    is_guess = start.ndim == 2
    density = solver.density_matrix(
        [start / np.sqrt(solver.spins)] * solver.spins if is_guess else list(start.astype(float))
    )
    for shift in (0.0, _LEVEL_SHIFT):
        solver.set(max_cycle=cycles, level_shift=shift, diis_start_cycle=int(is_guess)).kernel(density)
        if solver.converged:
            return solver
    solver = _second_order(system, functional, solver.mo_coeff, solver.mo_occ, cycles)
    if not solver.converged:
        raise NotConverged(
            f"The SCF of {system.species.name} did not converge at {functional}, even with a level shift and the "
            "second-order solver. Check its geometry, charge and multiplicity."
        )
    return solver


def _second_order(system: System, functional: Functional, mo_coeff: Any, mo_occ: Any, cycles: int) -> KohnSham:
    solver = kohn_sham(system, functional).set(precision=np.float64)
    solver = solver.newton().set(max_cycle=cycles, conv_tol=1e-7, conv_tol_grad=2e-4)
    solver.kernel(mo_coeff, mo_occ)
    return solver


def solution_of(solved: KohnSham, functional: Functional) -> Solution:
    system = solved.system
    orbitals = solved.occupied(solved.mo_coeff, solved.mo_occ)
    densities = np.asarray(solved.make_rdm1()).reshape(solved.last_densities.shape)
    coulomb, exchange = solved.exact_coulomb_and_exchange(densities)
    terms = {
        HARTREE: system.nuclear_repulsion + np.vdot(densities.sum(axis=0), system.core + coulomb / 2),
        EXACT_EXCHANGE: -0.5 * np.vdot(densities, exchange),
        **_grid_terms(system, functional, orbitals, densities),
    }
    spin_square = scf.uhf.spin_square(orbitals, system.overlap)[0] if solved.spins == 2 else 0.0
    return Solution(
        np.array([terms[term] for term in TERMS]), np.array(spin_square), solved.as_start().astype(np.float32)
    )


def _grid_terms(system: System, functional: Functional, orbitals: Orbitals, densities: np.ndarray) -> dict[str, float]:
    """The functional's own terms come from the fine grid. The others serve only predictions: they come from the coarse
    grid, corrected by the coarse grid's error in the own term of their kind (GGA_X, LDA_C or GGA_C)."""
    group = system.group.keeping(densities)
    coarse, fine = (system.quadrature(level, group) for level in (system.coarse_level, system.level.grid))
    rough = coarse.energies(GRID_TERMS, coarse.density(orbitals))
    if coarse is fine:
        return rough
    exact = fine.energies(functional.grid_terms, fine.density(orbitals))
    corrections = {term[:5]: exact[term] - rough[term] for term in exact}
    return {term: rough[term] + corrections[term[:5]] for term in GRID_TERMS}
