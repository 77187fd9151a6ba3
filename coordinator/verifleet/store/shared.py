"""Blobs on their way to runners. They pass through the database, which is all that both ends share."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

import sqlalchemy as sa

from verifleet.blobs.folder import BlobStore
from verifleet.blobs.sources import Source
from verifleet.errors import Unreachable, UsageError
from verifleet.store.database import Database
from verifleet.store.patience import Patience
from verifleet.store.tables import shared_blobs, shared_pieces
from verifleet_agent.contract.messages import KEEP_BLOB_SECONDS, Blob

_PIECE_BYTES = 4 << 20


class SharedBlobs:
    def __init__(self, database: Database, patience: Patience, own: Callable[[], BlobStore]) -> None:
        self._database, self._patience, self._own = database, patience, own

    def send(self, blob: Blob, stop: Event, name: str | None = None) -> None:
        """From this machine's blobs. If it lacks this one, the cells that need it will say so."""
        seen = self._database.upsert(shared_blobs, ["used_at"]).values(
            sha256=blob.sha256, size=blob.size, name=name, whole=False, used_at=self._database.now()
        )
        if self._write(seen.returning(shared_blobs.c.whole))[0]:
            return
        there = set(self._read(sa.select(shared_pieces.c.start).filter_by(sha256=blob.sha256)))
        for start in (start for start in range(0, blob.size, _PIECE_BYTES) if start not in there):
            _go_on(stop)
            if not (data := self._own().read(blob, start, min(_PIECE_BYTES, blob.size - start))):
                return
            piece = {"sha256": blob.sha256, "start": start, "data": data}
            self._write(self._database.insert_new(shared_pieces).values(piece))
        self._write(shared_blobs.update().filter_by(sha256=blob.sha256).values(whole=True))

    def fetch(self, blob: Blob, stop: Event) -> bool:
        """Into this machine's blobs. False if the database has no sound copy."""

        def read() -> Iterator[bytes]:
            for start in count(0, _PIECE_BYTES):
                _go_on(stop)
                query = sa.select(shared_pieces.c.data).filter_by(sha256=blob.sha256, start=start)
                if not (piece := self._read(query)):
                    return
                yield piece[0]

        try:
            self._own().add(Source(blob, Path(blob.sha256[:12]), read))
        except UsageError:  # it came with another digest; the next command to send it mends that
            self._forget((shared_blobs.c.sha256 == blob.sha256) & shared_blobs.c.whole)
            return False
        return True

    def named(self, name: str) -> Blob | None:
        """Asking counts as a use."""
        used = shared_blobs.update().filter_by(name=name, whole=True).values(used_at=self._database.now())
        for sha256 in self._write(used.returning(shared_blobs.c.sha256)):
            return Blob(sha256, self._read(sa.select(shared_blobs.c.size).filter_by(sha256=sha256))[0])
        return None

    def prune(self) -> None:
        self._forget(shared_blobs.c.used_at < self._database.now() - KEEP_BLOB_SECONDS)

    def _forget(self, which: sa.ColumnElement[bool]) -> None:
        def forget() -> None:
            with self._database.writing() as connection:
                gone = connection.scalars(shared_blobs.delete().where(which).returning(shared_blobs.c.sha256))
                connection.execute(shared_pieces.delete().where(shared_pieces.c.sha256.in_(gone.all())))

        self._patience.insist(forget)

    def _write(self, statement: sa.Executable) -> list[Any]:
        return self._patience.insist(partial(_first_column, self._database.writing, statement))

    def _read(self, query: sa.Executable) -> list[Any]:
        return self._patience.insist(partial(_first_column, self._database.reading, query))


def _first_column(transaction: Callable[[], Any], statement: sa.Executable) -> list[Any]:
    with transaction() as connection:
        result = connection.execute(statement)
        return list(result.scalars()) if result.returns_rows else []


def _go_on(stop: Event) -> None:
    if stop.is_set():
        raise Unreachable("the run was interrupted")
