"""Connections and transactions, and keeping the schema current."""

import importlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from verifleet.errors import StoreError, StoreOutage
from verifleet.store.tables import encoding_of, metadata
from verifleet_migrations import REVISIONS

_BUSY_SECONDS = 30
_SCHEMA_LOCK = 0x76657269  # any number that all coordinators agree on
_LOCATING = ("host", "hostaddr", "port", "dbname", "user", "service")  # other parameters may be secrets

# As Alembic itself would make it. A new database is made without importing Alembic, which is slow.
_version = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


class Database:
    def __init__(self, url: str, idle_seconds: float | None = None) -> None:
        """PostgreSQL ends a transaction that idles for `idle_seconds`, so a frozen process keeps no lock."""
        self._url, self._idle_seconds = _parse(url), idle_seconds
        self.is_sqlite = self._url.get_backend_name() == "sqlite"
        self.name = self._url.database if self.is_sqlite else self._url.set(query={}).render_as_string()
        self._one_writer = threading.Lock()
        try:
            self._engine = sa.create_engine(self._url, hide_parameters=True, pool_pre_ping=not self.is_sqlite)
        except (ImportError, ArgumentError) as error:
            raise StoreError(
                f"No driver for the database {self.name}: {error}",
                "For PostgreSQL, install Verifleet with its postgresql extra.",
            ) from None
        if self.is_sqlite:
            sa.event.listen(self._engine, "connect", _configure_sqlite)
        else:  # first, since SQLAlchemy's own first query fails where text comes back as bytes
            sa.event.listen(self._engine, "connect", self._agree_on_encoding, insert=True)
            if idle_seconds:
                sa.event.listen(self._engine, "connect", self._limit_idling)

    @property
    def printable_url(self) -> str:
        """Of a server: enough to find the database again, and no password."""
        query = {key: value for key, value in self._url.query.items() if key in _LOCATING}
        return self._url.set(query=query).render_as_string()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view."""
        begin = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._explained("read"), self._engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._explained("write"), self._one_writer, self._engine.begin() as connection:
            if self.is_sqlite:
                # A plain BEGIN would fail at once, not wait, when it came to write beside another process.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def prepare(self) -> None:
        if self.is_sqlite:
            with self._explained("create"):
                Path(str(self._url.database)).parent.mkdir(parents=True, exist_ok=True)
        with self.reading() as connection:
            if self._revision(connection) == REVISIONS[-1]:
                return
        with self._explained("create"), self._engine.connect() as connection:
            self._begin_schema_change(connection)
            revision = self._revision(connection)  # again, now that nobody else can be changing it
            if revision is None:
                metadata.create_all(connection, checkfirst=False)
                _version.create(connection, checkfirst=True)
                connection.execute(_version.insert().values(version_num=REVISIONS[-1]))
            elif revision != REVISIONS[-1]:
                self._upgrade(connection)
            connection.commit()
        self._engine.dispose()  # that connection has foreign keys off

    def examine(self) -> str | None:
        """Its revision, or None if it has no tables yet. It must be writable, and is left as it was."""
        if self.is_sqlite:
            path = Path(str(self._url.database)).absolute()
            nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
            if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
                raise StoreError(
                    f"Cannot write the database {self.name}", f"Check {nearest}, or name another with --db."
                )
            if nearest != path:
                return None
        with self.writing() as connection:
            revision = self._revision(connection)
            if revision:
                connection.execute(_version.delete().where(sa.false()))  # which a read-only login may not
        return revision

    def close(self) -> None:
        self._engine.dispose()

    def insert_new(self, table: sa.Table) -> sa.Insert:
        """An INSERT that leaves a row alone if it is there already."""
        statement: sa.Insert = self._insert(table).on_conflict_do_nothing()
        return statement

    def upsert(self, table: sa.Table, renewed: Iterable[str]) -> sa.Insert:
        """An INSERT that changes only these columns of a row that is there already."""
        insert = self._insert(table)
        changes = {name: insert.excluded[name] for name in renewed}
        statement: sa.Insert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
        return statement

    def now(self) -> sa.ColumnElement[float]:
        """In seconds, by the database's clock."""
        sqlite, postgresql = "(julianday('now') - 2440587.5) * 86400", "date_part('epoch', clock_timestamp())"
        return sa.literal_column(f"({sqlite if self.is_sqlite else postgresql})", sa.Double)

    def check_storable(self, names: Iterable[str]) -> None:
        """Prose that the database's encoding lacks is stored with escapes. A name must come back as it is."""
        encoding = encoding_of(self._engine.dialect)
        for name in names if encoding != "utf-8" else ():
            if name.encode(encoding, "replace").decode(encoding) != name:
                raise StoreError(
                    f"The database {self.name} is in {encoding}, which cannot hold the name {name!r}",
                    "Use another name, or restore its pg_dump into a database made with `createdb -E UTF8`.",
                )

    def _insert(self, table: sa.Table) -> Any:
        return importlib.import_module(f"sqlalchemy.dialects.{self._engine.dialect.name}").insert(table)

    def _limit_idling(self, connection: Any, _: Any) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{self._idle_seconds}s'")
        connection.commit()

    def _agree_on_encoding(self, connection: Any, _: Any) -> None:
        """A SQL_ASCII database keeps whatever bytes it is given, so it is given UTF-8."""
        if connection.info.parameter_status("client_encoding") == "SQL_ASCII":
            connection.execute("SET client_encoding = 'UTF8'")
            connection.commit()
        vars(self._engine.dialect)["text_encoding"] = connection.info.encoding

    def _revision(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table(_version.name):
            return None
        revision: str | None = connection.scalar(sa.select(_version.c.version_num))
        if revision is not None and revision not in REVISIONS:
            raise StoreError(
                f"The database {self.name} has the schema {revision!r}, which is newer than this program",
                "Upgrade Verifleet; the database was not touched.",
            )
        return revision

    def _begin_schema_change(self, connection: sa.Connection) -> None:
        if not self.is_sqlite:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            return
        for tries_left in reversed(range(50)):
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                break
            except DBAPIError as error:  # the switch does not wait for a busy database
                if not tries_left or "locked" not in str(error.orig):
                    raise
                time.sleep(0.1)
        # With them on, a migration that rebuilds a table would lose the rows that refer to it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _upgrade(self, connection: sa.Connection) -> None:
        from verifleet_migrations.upgrade import upgrade

        upgrade(connection)
        if self.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise StoreError(
                f"Upgrading {self.name} would break it, so it was left as it was", "Report this."
            )

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, OSError) as error:
            why = " ".join(str(error.orig if isinstance(error, DBAPIError) else error.strerror).split())
            check = "its path, permissions and free space" if self.is_sqlite else "the server and the login"
            raise (StoreOutage if _may_pass(error) else StoreError)(
                f"Cannot {action} the database {self.name}: {why}",
                f"Check {check}, or name another with --db.",
            ) from None


def _may_pass(error: Exception) -> bool:
    if not isinstance(error, OperationalError | InterfaceError):
        return isinstance(error, DBAPIError) and error.connection_invalidated
    return not getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_READONLY", "SQLITE_ERROR"))


def _parse(url: str) -> sa.URL:
    examples = "Write sqlite:///PATH or postgresql://USER@HOST/NAME."
    try:
        parsed = sa.make_url(url)
    except (ArgumentError, ValueError):
        raise StoreError("The database URL cannot be read", examples) from None  # it may hold a password
    if "@" in (parsed.host or ""):  # the rest of a password, which messages would show
        raise StoreError("The database URL has more than one @", "Write an @ in the password as %40.")
    if parsed.drivername in ("postgres", "postgresql"):
        parsed = parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() == "postgresql" and "connect_timeout" not in parsed.query:
        parsed = parsed.update_query_dict({"connect_timeout": str(_BUSY_SECONDS)})
    if parsed.get_backend_name() not in ("sqlite", "postgresql"):
        raise StoreError(f"{parsed.get_backend_name()} databases are not supported", examples)
    if parsed.get_backend_name() == "sqlite" and parsed.host:
        raise StoreError("A SQLite URL has three slashes before its path", examples)
    if parsed.get_backend_name() == "sqlite" and parsed.database in (None, "", ":memory:"):
        raise StoreError("A database in memory would lose every result", examples)
    # No shell expands a ~ inside a URL. A database that 0.1.0 so put in a folder named ~ stays in use.
    if parsed.get_backend_name() == "sqlite" and not os.path.isfile(str(parsed.database)):
        parsed = parsed.set(database=os.path.expanduser(str(parsed.database)))
    return parsed


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # the driver's own BEGIN comes too late, and loses updates
    connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # a host forgets a result once we confirm it
