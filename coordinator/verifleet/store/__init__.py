"""The database, which is the truth about every run."""

from collections.abc import Iterator
from contextlib import contextmanager

from verifleet.store.database import Database
from verifleet.store.delivery import Delivery
from verifleet.store.results import Results


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.delivery = Delivery(database)
        self.results = Results(database)


@contextmanager
def open_store(url: str) -> Iterator[Store]:
    """Creates or upgrades the database if need be."""
    database = Database(url)
    try:
        database.prepare()
        yield Store(database)
    finally:
        database.close()
