"""The database, which is the truth about every run."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from verifleet.blobs.folder import VARIABLE, BlobStore
from verifleet.results.matrix import Matrix
from verifleet.store.database import Database
from verifleet.store.delivery import Delivery
from verifleet.store.investigations import Investigations
from verifleet.store.leases import Leases
from verifleet.store.nights import Nights
from verifleet.store.observations import History
from verifleet.store.patience import Patience
from verifleet.store.results import Results
from verifleet.store.shared import SharedBlobs
from verifleet.store.subjects import Subjects


class Store:
    def __init__(
        self, database: Database, patience: Patience | None = None, *, at_hand: Matrix | None = None
    ) -> None:
        self.database = database
        self.delivery = Delivery(database, patience or Patience())
        self.leases = Leases(database)
        self.shared = SharedBlobs(database, self.delivery.patience, lambda: self.blobs)
        self.history = History(database, at_hand)
        self.investigations = Investigations(database)
        self.nights = Nights(database)
        self.results = Results(database)
        self.subjects = Subjects(database)

    def outcome_of(self, run: int) -> Matrix:
        """For the command that carried it out, which waits for the database here as it did all along."""
        return self.delivery.patience.insist(lambda: self.results.matrix(run))

    @cached_property
    def blobs(self) -> BlobStore:
        """Each database has its own, since only it knows which blobs are still needed."""
        if self.database.is_sqlite and not os.environ.get(VARIABLE):
            return BlobStore(Path(f"{self.database.name}-blobs").absolute())
        import platformdirs

        name = os.path.realpath(str(self.database.name)) if self.database.is_sqlite else self.database.name
        parent = Path(os.environ.get(VARIABLE) or platformdirs.user_data_path("verifleet") / "blobs")
        return BlobStore(parent / hashlib.sha256(os.fsencode(str(name))).hexdigest()[:16])


@contextmanager
def open_store(url: str, patience: Patience | None = None) -> Iterator[Store]:
    """Creates or upgrades the database if need be."""
    database = Database(url)
    try:
        database.prepare()
        yield Store(database, patience)
    finally:
        database.close()


@contextmanager
def throwaway() -> Iterator[Store]:
    """For runs that must move no baseline and count in no sign-off."""
    with TemporaryDirectory(prefix="verifleet-") as folder, open_store(f"sqlite:///{folder}/db") as store:
        try:
            yield store
        finally:
            shutil.rmtree(store.blobs.folder, ignore_errors=True)  # a setting may have put it elsewhere
