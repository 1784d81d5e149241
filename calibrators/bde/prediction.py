"""Corrected bond dissociation energies of a molecule or a dataset."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...datasets.errors import InputError
from ...datasets.reactions import Dataset
from ..results import BdePrediction, Settings
from ..runtime import Outcomes, Runtime, given_or_local
from .cleavage import Molecule
from .dissociation import Bond, bond_of, bonds_of, compute
from .model import Model
from .spec import PredictionSpec
from .subjects import molecule_settings


def predict(
    subject: PredictionSpec | dict[str, Any] | str | Path | None = None,
    /,
    *,
    model: Model | str | Path | None = None,
    workers: int | None = None,
    runtime: Runtime | None = None,
    **settings: Any,
) -> BdePrediction:
    """`subject` is a SMILES, an XYZ file or a spec, and `settings` are `PredictionSpec`'s fields.

    `model` is a model or its file; by default it is the built-in one, for B3LYP/6-31G(d).
    """
    spec = PredictionSpec.of(molecule_settings(subject) if isinstance(subject, str | Path) else subject, **settings)
    with given_or_local(runtime, workers) as runtime:
        if model is not None:
            spec = spec.of(
                spec, model=(model if isinstance(model, Model) else Model.load(model)).keep(runtime.outcomes)
            )
        model, bonds = prepare(spec, runtime.outcomes, runtime.load_dataset)
        about, energy = model.about, spec.energy or model.about.energy
        results = model.correct(compute(bonds, about.functional.functional, about.settings.level, energy, runtime))
    return BdePrediction(
        energy=energy,
        settings=Settings.of(spec.subject, about.settings.level),
        functional=about.functional,
        model=spec.model or "built-in",
        bonds=sorted(
            results, key=lambda bond: next((x for x in (bond.corrected, bond.dft) if x is not None), math.inf)
        ),
        calculations=runtime.calculations,
    )


def prepare(
    spec: PredictionSpec, outcomes: Outcomes, load_dataset: Callable[[str], Dataset]
) -> tuple[Model, list[Bond]]:
    """All that can be done, and refused, before any SCF."""
    model = Model.kept(spec.model, outcomes)
    if spec.basis and spec.basis != model.about.settings.basis:
        raise InputError(f"The model corrects energies in {model.about.settings.basis}. Train one for {spec.basis}.")
    if spec.dataset:
        return model, [bond for source in spec.dataset for bond in bonds_of(load_dataset(source))]
    if spec.structure:
        molecule = Molecule.from_species(spec.structure.structure().species("the molecule", []))
    else:
        molecule = Molecule.from_smiles(spec.smiles or "")
    cleavages = molecule.cleavages(spec.bond)
    if all(each.refusal for each in cleavages):
        raise InputError(" ".join(str(each.refusal) for each in cleavages))
    return model, [*map(bond_of, cleavages)]
