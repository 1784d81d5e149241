"""A molecule as a user names it."""

from pathlib import Path
from typing import Any

from ...datasets.document import SpeciesDocument
from ...datasets.readers import read_species


def molecule_settings(molecule: str | Path) -> dict[str, Any]:
    """The spec's field for a SMILES, or for an XYZ file, which is read here."""
    if isinstance(molecule, str) and not molecule.lower().endswith(".xyz"):
        return {"smiles": molecule}
    species = read_species(Path(molecule))
    return {"structure": {field: getattr(species, field) for field in SpeciesDocument.model_fields}}
