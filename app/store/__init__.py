"""All that outlives a process, in one SQLite database that any number of processes share."""

from ...datasets.builtin import built_in
from ...datasets.reactions import Dataset
from ..home import Home
from .database import Database
from .jobs import Jobs
from .outcomes import StoredOutcomes
from .tokens import Tokens


class Store:
    def __init__(self, home: Home) -> None:
        self.database = Database(home)
        self.jobs = Jobs(self.database, home)
        self.outcomes = StoredOutcomes(self.database)
        self.tokens = Tokens(self.database)

    def load_dataset(self, name: str) -> Dataset:
        return built_in(name)
