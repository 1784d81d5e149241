"""Several datasets as one training set and one test set."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Sequence

from .errors import InputError
from .reactions import Dataset, Reaction, Target
from .species import Species


def merged(datasets: Sequence[Dataset], weights: Sequence[float] = ()) -> Dataset:
    """A dataset's weight multiplies those of its targets."""
    species: dict[str, Species] = {}
    targets, labels = [], []
    for dataset, weight in zip(datasets, weights or [1.0] * len(datasets), strict=True):
        labels.append(label := f"{dataset.name} ({len(labels) + 1})" if dataset.name in labels else dataset.name)
        if dataset.bonds or dataset.energy == "enthalpy":
            raise InputError(f"{label} holds SMILES or enthalpies, which only `xctune bde` takes.")
        names = {}
        for name, each in dataset.species.items():
            is_taken = name in species and species[name].fingerprint != each.fingerprint
            names[name] = f"{name} ({label})" if is_taken else name
            species[names[name]] = dataclasses.replace(each, name=names[name]) if is_taken else each
        for target in dataset.targets:
            targets.append(
                dataclasses.replace(
                    _renamed(target, names), weight=weight * target.weight, dataset=target.dataset or label
                )
            )
    if not any(target.weight for target in targets):
        raise InputError(f"No row of {' + '.join(labels)} has a reference with any weight.")
    notes = tuple(dict.fromkeys(note for dataset in datasets for note in dataset.notes))
    return Dataset(" + ".join(labels), species, (), notes=notes).having(targets)


def train_and_test(training: Dataset, testing: Sequence[Dataset]) -> tuple[Dataset, Dataset | None]:
    """The test set is `testing` and the targets marked as test, less any that the training set also holds."""
    train = training.having(target for target in training.targets if target.split == "train")
    if not any(target.weight for target in train.targets):
        raise InputError(f"{training.name} leaves nothing to train on: every row is marked as test or has weight 0.")
    marked = training.having(target for target in training.targets if target.split == "test")
    parts = [*([marked] if marked.targets else []), *testing]
    if not parts:
        return train, None
    test, trained = merged(parts), {_content(target, train) for target in train.targets}
    unseen = test.having(target for target in test.targets if _content(target, test) not in trained)
    if not any(target.weight for target in unseen.targets):
        raise InputError(f"The test set {test.name} holds nothing that is not also trained on.")
    notes = [*train.notes, *test.notes]
    if repeated := len(test.targets) - len(unseen.targets):
        notes.append(
            f"{repeated} of the test set's {len(test.targets)} rows are trained on, and so are left out of it."
        )
    return dataclasses.replace(train, notes=tuple(dict.fromkeys(notes))), unseen


def _renamed(target: Target, names: dict[str, str]) -> Target:
    if isinstance(target, Reaction):
        return dataclasses.replace(target, coefficients={names[name]: n for name, n in target.coefficients.items()})
    return dataclasses.replace(target, species=names[target.species])


def _content(target: Target, dataset: Dataset) -> Hashable:
    """The same for a target under another name, and for a reaction's reverse or multiple."""
    if isinstance(target, Reaction):
        terms = sorted((dataset.species[name].fingerprint, n) for name, n in target.coefficients.items())
        return tuple((fingerprint, round(n / terms[0][1], 9)) for fingerprint, n in terms)
    return dataset.species[target.species].fingerprint, frozenset(target.atoms)


def groups(dataset: Dataset) -> dict[tuple[str, type], list[int]]:
    """The rows of each merged set, and of each subset where a set has several. Lengths and energies are kept apart."""
    subsets, rows = defaultdict(set), defaultdict(list)
    for target in dataset.targets:
        subsets[target.dataset].add(target.subset)
    for row, target in enumerate(dataset.targets):
        rows[target.dataset, type(target)].append(row)
        if target.subset and len(subsets[target.dataset]) > 1:
            rows[f"{target.dataset} / {target.subset}", type(target)].append(row)
    return rows
