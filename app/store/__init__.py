"""All that outlives a process, in one SQLite database that any number of processes share."""

from ..home import Home
from .database import Database
from .datasets import Datasets
from .jobs import Jobs
from .outcomes import StoredOutcomes
from .tokens import Tokens


class Store:
    def __init__(self, home: Home) -> None:
        self.database = Database(home)
        self.jobs = Jobs(self.database, home)
        self.outcomes = StoredOutcomes(self.database)
        self.tokens = Tokens(self.database)
        self.datasets = Datasets(self.database)
