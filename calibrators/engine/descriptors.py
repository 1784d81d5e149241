"""What a converged calculation says of a molecule and of each atom in it. All is invariant to rotation."""

import math

import numpy as np

from ..solution import Solution
from .kohn_sham import KohnSham

_LOG_DENSITIES = np.arange(-7.0, 1.0, 1.5)  # the centres of overlapping bins, from the tail to the core's edge


def described(solver: KohnSham, solution: Solution) -> dict[str, np.ndarray]:
    """Atomic units. `atoms` is (atoms, features), and is what the default network reads."""
    system, mol = solver.system, solver.system.mol
    starts = mol.aoslice_by_atom()[:, 2]
    coefficients = np.reshape(solver.mo_coeff, (solver.spins, mol.nao, -1))
    energies, counts = (np.reshape(each, (solver.spins, -1)) for each in (solver.mo_energy, solver.mo_occ))
    alpha_beta = [0, -1]
    densities = solver.last_densities[alpha_beta] * solver.exchange_share

    def by_atom(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, starts, axis=-1)

    mulliken = densities @ system.overlap
    populations = by_atom(mulliken.diagonal(axis1=1, axis2=2))
    orders = 2 * by_atom(by_atom((mulliken * mulliken.swapaxes(1, 2)).sum(axis=0)).T)  # Mayer's
    np.fill_diagonal(orders, 0)

    dipoles = mol.intor_symmetric("int1e_r")
    polarisability, responses = 0.0, []
    for c, e, n in zip(coefficients, energies, counts, strict=True):
        gaps = np.maximum(np.subtract.outer(e[n == 0], e[n > 0]), 0.05)
        strengths = ((c[:, n == 0].T @ dipoles @ c[:, n > 0]) ** 2).sum(axis=0)
        polarisability += 4 / 3 * (strengths / gaps).sum() / solver.spins  # uncoupled
        shares = by_atom((c * (system.overlap @ c)).T)  # (orbitals, atoms)
        # How near in energy an atom's empty orbitals lie to its filled ones, which static correlation grows with.
        coupling = np.einsum(
            "va,vo,oa->a", shares[n == 0].clip(min=0), 1 / (gaps + 0.2) ** 3, shares[n > 0].clip(min=0)
        )
        per_orbital = [(strengths / gaps).sum(axis=0), np.exp(4 * e[n > 0]), np.exp(e[n > 0])]
        responses.append(
            [coupling, *(each @ shares[n > 0] for each in per_orbital), np.exp(-4 * e[n == 0]) @ shares[n == 0]]
        )

    exchange = -by_atom((solver.last_densities * solver.last_exchange).sum(axis=(0, 2))) * solver.exchange_share / 2
    charges, spins = mol.atom_charges() - populations.sum(axis=0), populations[0] - populations[1]
    columns = [
        charges,
        spins,
        np.abs(spins),
        exchange,
        orders.sum(axis=1),
        (orders**2).sum(axis=1),
        *np.mean(responses, axis=0),
    ]
    return {
        "terms": solution.terms,
        "spin_square": solution.spin_square,
        "frontier": np.array([energies[counts > 0].max(), energies[counts == 0].min(initial=1.0)]),
        "dipole": np.array(
            np.linalg.norm(mol.atom_charges() @ mol.atom_coords() - np.einsum("xij,sij->x", dipoles, densities))
        ),
        "polarisability": np.array(polarisability),
        "charges": charges,
        "spins": spins,
        "orders": orders,
        "atoms": np.column_stack([*columns, _natural_occupations(solver, densities), _density_moments(solver)]),
    }


def _natural_occupations(solver: KohnSham, densities: np.ndarray) -> np.ndarray:
    """Of the density matrices projected on each atom: the largest occupations, how far they are from full or empty,
    and how unlike the two spins' are."""
    mol, overlap = solver.system.mol, solver.system.overlap
    features = []
    for start, stop in mol.aoslice_by_atom()[:, 2:]:
        # Projecting on the atom's own functions keeps this invariant, also where they are Cartesian.
        norms, vectors = np.linalg.eigh(overlap[start:stop, start:stop])
        projector = overlap[:, start:stop] @ vectors / np.sqrt(norms)
        blocks = projector.T @ densities @ projector
        occupations = np.linalg.eigvalsh(blocks).clip(0, 1)
        polarised = np.linalg.eigvalsh(blocks[0] - blocks[1])
        largest = np.sort(np.pad(occupations.mean(axis=0), (0, 12)))[::-1][:12]
        features.append(
            [
                *largest,
                *_bernstein(occupations.ravel(), 5).sum(axis=1)[1:],
                polarised[0],
                polarised[-1],
                polarised @ polarised,
            ]
        )
    return np.array(features)


def _density_moments(solver: KohnSham) -> np.ndarray:
    """Each atom's share of the local exchange energy, sorted by density, reduced gradient, orbital overlap and spin.

    A weighted sum of these is a meta-GGA, so they can express much of what the functional and the basis miss.
    """
    system = solver.system
    grid = system.quadrature(system.coarse_level, system.group.trivial())
    orbitals = solver.occupied(solver.mo_coeff, solver.mo_occ)
    on_grid = grid.density(orbitals, system.precision) * solver.exchange_share
    kinetic = grid.kinetic_density(orbitals, system.precision) * solver.exchange_share
    density = on_grid[:, 0] + 1e-12
    gradient = (on_grid[:, 1:] ** 2).sum(axis=1)
    reduced = gradient / density ** (8 / 3)
    overlap = (kinetic - gradient / (4 * density)).clip(min=0) / (0.6 * (6 * np.pi**2) ** (2 / 3) * density ** (5 / 3))
    polarisation = ((density[0] - density[-1]) / (density[0] + density[-1])) ** 2
    owners = (grid.owners == np.arange(system.mol.natm)[:, None]) * grid.weights
    moments = 0.0
    for n, s, a in zip(density, reduced / (reduced + 60), overlap / (overlap + 1), strict=True):
        bins = np.exp(-(((np.log(n) - _LOG_DENSITIES[:, None]) / 1.2) ** 2)) * n ** (4 / 3)
        valence = bins[:-1].sum(axis=0)
        shapes = (_bernstein(s, 2)[:, None] * _bernstein(a, 2)).reshape(9, -1)
        parts = [
            bins,
            bins[1:] * s,
            bins[1:] * a,
            valence * shapes,
            valence * polarisation * np.vstack([1 - s, s, a, polarisation]),
        ]
        moments = moments + owners @ np.vstack(parts).T
    return np.asarray(moments) / solver.exchange_share


def _bernstein(x: np.ndarray, degree: int) -> np.ndarray:
    return np.array([math.comb(degree, k) * x**k * (1 - x) ** (degree - k) for k in range(degree + 1)])
