"""The commands that list, show and check datasets."""

import dataclasses
import json as json_format
from typing import TYPE_CHECKING, Annotated

import typer

from ..home import Home
from .jobs import Url, client, has_server
from .options import Json

if TYPE_CHECKING:
    from ...datasets.reactions import Dataset

commands = typer.Typer(help="List, show and check datasets.", no_args_is_help=True)
Source = Annotated[str, typer.Argument(metavar="NAME|PATH", help="Optionally with :SUBSET")]


@commands.command("list")
def list_datasets(url: Url = None, json: Json = False) -> None:
    """List the built-in datasets, and those that jobs have used or users uploaded."""
    from ..store import Store
    from .terminal import table

    summaries = client(url).datasets() if has_server(url) else Store(Home.find()).datasets.summaries()
    if json:
        return print(json_format.dumps({"datasets": [each.model_dump() for each in summaries]}))
    rows = ((each.id, " ".join(each.elements), each.reactions, each.distances, each.species) for each in summaries)
    table("", ("Dataset", "Elements", "Reactions", "Distances", "Species"), rows, text_columns=2)


@commands.command()
def show(source: Source, url: Url = None, json: Json = False) -> None:
    """Show a dataset as xctune understands it. With --json, that is a file which xctune reads."""
    from ...datasets.document import DatasetDocument
    from .terminal import notes, table

    dataset = _load(source, url)
    if json:
        return print(DatasetDocument.of(dataset).model_dump_json())
    if dataset.reactions:
        rows = (
            (each.name, each.equation, each.split, each.reference, f"{each.weight:g}") for each in dataset.reactions
        )
        table("Reactions (kcal/mol)", ("Name", "Reaction", "Split", "Reference", "Weight"), rows, text_columns=3)
    if dataset.distances:
        rows = (
            (d.name, d.species, d.split, f"{d.atoms[0] + 1}-{d.atoms[1] + 1}", f"{d.reference:.4f}", f"{d.weight:g}")
            for d in dataset.distances
        )
        table("Distances (Å)", ("Name", "Species", "Split", "Atoms", "Reference", "Weight"), rows, text_columns=3)
    if dataset.bonds:
        table(
            f"Bonds (kcal/mol, {dataset.energy or 'of a kind not stated'})",
            ("Name", "SMILES", "Bond", "Reference"),
            map(dataclasses.astuple, dataset.bonds),
            3,
        )
    rows = ((name, len(each.symbols), each.charge, each.multiplicity) for name, each in dataset.species.items())
    table("Species", ("Name", "Atoms", "Charge", "Multiplicity"), rows)
    notes(dataset.notes)


@commands.command()
def check(
    source: Source,
    basis: Annotated[str | None, typer.Option(help="Also check that this basis covers every species")] = None,
    json: Json = False,
) -> None:
    """Report every problem of a dataset, with its file and line. No SCF is run."""
    from ...datasets.draft import DatasetError, Problem
    from ...datasets.summary import DatasetSummary
    from .terminal import notes, say

    try:
        dataset = _load(source, None)
        if dataset.bonds:
            from ...calibrators.bde.dissociation import bonds_of

            if problems := [Problem(bond.name, None, bond.failure) for bond in bonds_of(dataset) if bond.failure]:
                raise DatasetError(problems)
    except DatasetError as error:
        if json:
            print(json_format.dumps({"problems": [dataclasses.asdict(problem) for problem in error.problems]}))
        raise
    if basis:
        from ...calibrators.engine.molecule import basis_sizes
        from ...calibrators.level import Level

        basis_sizes(list(dataset.species.values()), Level.of(basis))
    summary = DatasetSummary.of(dataset, source)
    if json:
        return print(json_format.dumps(summary.model_dump() | {"problems": []}))
    counts = summary.model_dump(include={"reactions", "distances", "bonds", "species"})
    say(f"{summary.name} is sound: {', '.join(f'{count} {what}' for what, count in counts.items() if count)}.")
    if len(summary.subsets) > 1:
        say("Subsets: " + ", ".join(f"{name} ({count})" for name, count in summary.subsets.items()))
    notes(summary.notes)


def _load(source: str, url: str | None) -> "Dataset":
    from ...datasets.sources import load_dataset, local_path

    if "@" not in source or local_path(source):
        return load_dataset(source)
    from ..store import Store

    return client(url).dataset(source) if has_server(url) else Store(Home.find()).datasets.load(source)
