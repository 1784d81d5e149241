"""Small species, and stock PySCF's energy for them."""

from pyscf import dft, gto

from xctune.datasets.builtin import built_in
from xctune.datasets.species import Species

G2 = built_in("g2-97").species


def diatomic(first, second, length, multiplicity=1, charge=0):
    return Species(first + second, (first, second), ((0, 0, 0), (0, 0, length)), charge, multiplicity)


def stock(species, xc, basis="6-31G*", cart=True, grid=3, **options):
    atoms = list(zip(species.symbols, species.positions, strict=True))
    mol = gto.M(
        atom=atoms, basis=basis, cart=cart, charge=species.charge, spin=species.multiplicity - 1, verbose=0, **options
    )
    solver = dft.KS(mol, xc=xc)
    solver.grids.level = grid
    solver = solver if solver.run().converged else solver.newton().run()
    assert solver.converged
    return solver
