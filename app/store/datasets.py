"""Users' datasets, kept whole under an id that their content decides, so that a job never needs its files again."""

import functools
import hashlib
import time

import sqlalchemy as sa

from ...datasets.builtin import BUILT_IN, built_in
from ...datasets.document import DatasetDocument, read_document
from ...datasets.errors import unknown
from ...datasets.reactions import Dataset
from ...datasets.sources import load_dataset, local_path, split_source
from ...datasets.summary import DatasetSummary
from .database import Database
from .schema import datasets

_PARSED_KEPT = 16


class Datasets:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored = functools.lru_cache(_PARSED_KEPT)(self._read)

    def add(self, dataset: Dataset, submitter: str) -> DatasetSummary:
        document = DatasetDocument.of(dataset).model_dump_json()
        summary = DatasetSummary.of(dataset, f"{dataset.name}@{hashlib.sha256(document.encode()).hexdigest()[:12]}")
        row = {"id": summary.id, "submitter": submitter, "summary": summary.model_dump_json(), "document": document}
        with self._database.write() as connection:
            connection.execute(datasets.insert().prefix_with("OR IGNORE").values(**row, created=time.time()))
        return summary

    def take_in(self, source: str, submitter: str) -> str:
        """Stores what a path holds, and gives its id. Only local commands call this: a request names no path."""
        if local_path(source) or not ("@" in source or split_source(source)[0].lower() in BUILT_IN):
            return self.add(load_dataset(source), submitter).id
        return source

    def load(self, source: str) -> Dataset:
        """A built-in or stored dataset, optionally with `:SUBSET`. It reads no file."""
        name, subsets = (source, []) if ":" not in source.rpartition("@")[2] else split_source(source)
        return (built_in(name) if name.lower() in BUILT_IN else self._stored(name)).select(subsets)

    def summaries(self) -> list[DatasetSummary]:
        """The built-in ones, then the stored ones from the newest."""
        with self._database.read() as connection:
            stored = connection.scalars(sa.select(datasets.c.summary).order_by(datasets.c.created.desc())).all()
        return [
            *(DatasetSummary.of(built_in(name), name) for name in BUILT_IN),
            *map(DatasetSummary.model_validate_json, stored),
        ]

    def _read(self, id: str) -> Dataset:
        with self._database.read() as connection:
            if document := connection.scalar(sa.select(datasets.c.document).where(datasets.c.id == id)):
                return read_document(document)
            raise unknown("dataset", id, [*BUILT_IN, *connection.scalars(sa.select(datasets.c.id).limit(1000))])
