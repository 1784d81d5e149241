"""The bonds of a molecule that can be broken into two pieces, by RDKit. Atoms are numbered from 1 as they were given,
with a SMILES' implied hydrogens last."""

import contextlib
import re
from dataclasses import dataclass, field

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds

from ...datasets.errors import InputError, unknown
from ...datasets.species import ELEMENTS, Species
from ...datasets.spin import usual_multiplicity
from .conformers import jolted
from .recipe import Recipe

MAX_HEAVY_ATOMS = 60
_END = r"([A-Za-z]{1,2})?(\d{1,4})?"


@dataclass
class Cleavage:
    """One or more equivalent bonds. It has either recipes or the reason why it cannot be broken."""

    name: str
    atoms: list[tuple[int, int]] = field(default_factory=list)
    recipes: tuple[Recipe, ...] = ()  # the parent, then the two fragments
    refusal: str | None = None


class Molecule:
    def __init__(self, mol: Chem.Mol, label: str, given: Species | None = None) -> None:
        if len(Chem.GetMolFrags(mol)) != 1 or mol.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS:
            raise InputError(f"{label} must be one molecule, of at most {MAX_HEAVY_ATOMS} atoms besides hydrogen.")
        for atom in mol.GetAtoms():
            if atom.GetSymbol() not in ELEMENTS:
                raise unknown("element", atom.GetSymbol(), ELEMENTS)
            atom.SetAtomMapNum(0)
            atom.SetIsotope(0)
        self.mol, self.label, self._given = mol, label, given
        radicals = sum(atom.GetNumRadicalElectrons() for atom in mol.GetAtoms())
        self._parent = Recipe(_smiles(mol), Chem.GetFormalCharge(mol), radicals + 1, given)

    @classmethod
    def from_smiles(cls, smiles: str) -> "Molecule":
        options = Chem.SmilesParserParams()
        options.removeHs, options.sanitize, options.parseName = False, False, False
        with rdBase.BlockLogs():
            mol = Chem.MolFromSmiles(smiles.strip(), options) if smiles.isascii() and smiles.strip() else None
            if mol is None:
                raise InputError(f"{smiles[:80]!r} is not a valid SMILES.")
            try:
                Chem.SanitizeMol(mol)
            except ValueError as error:
                raise InputError(f"The SMILES {smiles[:80]!r} is no possible molecule: {error}") from None
        Chem.AssignStereochemistry(mol, cleanIt=True, force=True)
        Chem.SetBondStereoFromDirections(mol)
        return cls(Chem.AddHs(mol), smiles.strip())

    @classmethod
    def from_species(cls, species: Species) -> "Molecule":
        atoms = (f"{s} {x:f} {y:f} {z:f}\n" for s, (x, y, z) in zip(species.symbols, species.positions, strict=True))
        mol = Chem.MolFromXYZBlock(f"{len(species.symbols)}\n\n{''.join(atoms)}")
        if species.multiplicity > 1 or mol.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS:
            raise InputError(f"{species.name} is an open shell or too large for its bonds to be told. Give a SMILES.")
        try:
            with rdBase.BlockLogs():
                rdDetermineBonds.DetermineBonds(mol, charge=species.charge, maxIterations=100_000)
        except (ValueError, RuntimeError, IndexError):
            raise InputError(
                f"No bonds fit the geometry of {species.name} at charge {species.charge}. Give a SMILES."
            ) from None
        return cls(mol, species.name, species)

    def cleavages(self, wanted: str | None = None) -> list[Cleavage]:
        """Every acyclic single bond, equivalent ones once; or those that `wanted` names: `1-2`, `C1-H` or `O-H`."""
        found: dict[object, Cleavage] = {}
        for bond in self.mol.GetBonds():
            ends = sorted(
                (bond.GetBeginAtom(), bond.GetEndAtom()), key=lambda atom: (atom.GetAtomicNum() == 1, atom.GetIdx())
            )
            refusal = _refusal(bond)
            if _matches(wanted, ends) if wanted else not refusal:
                name = "-".join(f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in ends)
                fragments = () if refusal else self._fragments(bond)
                key = frozenset(each.smiles for each in fragments) or refusal
                cleavage = Cleavage(
                    name, [], fragments and (self._parent, *fragments), refusal and f"{name} {refusal}."
                )
                found.setdefault(key, cleavage).atoms.append((ends[0].GetIdx() + 1, ends[1].GetIdx() + 1))
        if not found:
            raise InputError(
                f"{self.label} has no {f'bond {wanted[:40]!r}' if wanted else 'single bond outside a ring'}."
            )
        return list(found.values())

    def _fragments(self, bond: Chem.Bond) -> tuple[Recipe, ...]:
        broken, members = Chem.RWMol(self.mol), []
        Chem.Kekulize(broken, clearAromaticFlags=True)
        for index in (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()):
            atom = broken.GetAtomWithIdx(index)
            atom.SetNoImplicit(True)
            atom.SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
            atom.SetNumRadicalElectrons(atom.GetNumRadicalElectrons() + 1)
        broken.RemoveBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())
        pieces = Chem.GetMolFrags(broken, asMols=True, fragsMolAtomMapping=members)
        return tuple(self._fragment(piece, atoms) for piece, atoms in zip(pieces, members, strict=True))

    def _fragment(self, piece: Chem.Mol, atoms: tuple[int, ...]) -> Recipe:
        smiles, charge = _smiles(piece), Chem.GetFormalCharge(piece)
        symbols, multiplicity = tuple(atom.GetSymbol() for atom in piece.GetAtoms()), None
        with contextlib.suppress(InputError):
            multiplicity = usual_multiplicity(smiles, symbols, charge)
        multiplicity = multiplicity or 1 + sum(atom.GetNumRadicalElectrons() for atom in piece.GetAtoms())
        if not self._given or len(atoms) == 1:
            return Recipe(smiles, charge, multiplicity)
        positions = jolted(np.array(self._given.positions)[list(atoms)])
        return Recipe(smiles, charge, multiplicity, Species(smiles, symbols, positions, charge, multiplicity))


def _smiles(mol: Chem.Mol) -> str:
    with rdBase.BlockLogs():
        written = Chem.MolToSmiles(Chem.RemoveHs(mol))
        return Chem.MolToSmiles(Chem.MolFromSmiles(written) or mol)


def _refusal(bond: Chem.Bond) -> str | None:
    if bond.IsInRing():
        return "is in a ring, so breaking it leaves one piece"
    if bond.GetBondType() != Chem.BondType.SINGLE:
        return "is not a single bond"
    if bond.GetBeginAtom().GetFormalCharge() * bond.GetEndAtom().GetFormalCharge() < 0:
        return "is a dative bond, which does not break into two radicals"
    return None


def _matches(wanted: str, ends: list[Chem.Atom]) -> bool:
    parts = re.fullmatch(rf"\s*{_END}\s*[-–, ]\s*{_END}\s*", wanted)
    if not parts or not (any(parts.groups()[:2]) and any(parts.groups()[2:])):
        raise InputError(
            f"Name a bond by its atoms' numbers from 1 or their elements, as 1-2, C1-H or O-H, not {wanted[:40]!r}."
        )

    def fits(atom: Chem.Atom, symbol: str | None, number: str | None) -> bool:
        return (symbol or atom.GetSymbol()).capitalize() == atom.GetSymbol() and int(
            number or atom.GetIdx() + 1
        ) == atom.GetIdx() + 1

    return any(fits(a, parts[1], parts[2]) and fits(b, parts[3], parts[4]) for a, b in (ends, ends[::-1]))
