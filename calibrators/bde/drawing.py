"""A molecule's picture, with its breakable bonds labelled."""

from collections.abc import Mapping

from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

from .cleavage import Molecule


def drawing(molecule: Molecule, labels: Mapping[tuple[int, int], str]) -> str:
    """SVG. Each heavy atom shows its number, and each bond between atoms in `labels`, counted from 1, its label."""
    mol = Chem.Mol(molecule.mol)
    for atom in mol.GetAtoms():
        if atom.GetAtomicNum() > 1 or any(atom.GetIdx() + 1 in ends for ends in labels):
            atom.SetProp("atomLabel", f"{atom.GetSymbol()}<sub>{atom.GetIdx() + 1}</sub>")
    bonds = {
        mol.GetBondBetweenAtoms(first - 1, second - 1).GetIdx(): label for (first, second), label in labels.items()
    }
    for index, label in bonds.items():
        mol.GetBondWithIdx(index).SetProp("bondNote", label)
    rdDepictor.Compute2DCoords(mol)
    drawer = rdMolDraw2D.MolDraw2DSVG(560, 380)
    options = drawer.drawOptions()
    options.clearBackground, options.annotationFontScale, options.maxFontSize = False, 0.8, 22
    options.continuousHighlight, options.highlightBondWidthMultiplier = False, 3
    options.setHighlightColour((0.18, 0.56, 0.82))
    options.setBondNoteColour((0.05, 0.25, 0.45))
    drawer.DrawMolecule(mol, highlightAtoms=[], highlightBonds=[*bonds])
    drawer.FinishDrawing()
    return drawer.GetDrawingText()
