"""Reading for the browser: a database that cannot be written, and the queries that only pages need."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from verifleet.errors import StoreError
from verifleet.results.matrix import Cell
from verifleet.results.records import PLANNED, Attempt, Output, Probe, Run
from verifleet.store import rows
from verifleet.store.database import Database
from verifleet.store.observations import is_of_the_host
from verifleet.store.reading import Reader
from verifleet.store.tables import UNSETTLED, attempts, investigations, outputs, probes, runs, visits
from verifleet_agent.contract.verdicts import Verdict
from verifleet_migrations import REVISIONS

# Built once, since an export asks it of every host.
_PROBES_BEFORE = (
    probes.select()
    .where(probes.c.host == sa.bindparam("host"), probes.c.id < sa.bindparam("id"), is_of_the_host(probes))
    .order_by(probes.c.id.desc())
    .limit(sa.bindparam("most"))
)


class ReadOnlyDatabase(Database):
    """Never created and never upgraded. The database itself refuses every write."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._inode: int | None = None
        if self.is_sqlite:
            sa.event.listen(self._engine, "connect", _refuse_writes)
        else:
            self._engine.update_execution_options(postgresql_readonly=True)

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._explained("write"), self._engine.begin() as connection:
            yield connection

    def has_runs(self) -> bool:
        if not self.has_tables():
            return False
        with self.reading() as connection:
            return bool(connection.scalar(sa.select(sa.exists(runs.select()))))

    def has_tables(self) -> bool:
        with self._explained("read"):
            if self.is_sqlite and not self._follow_the_file():
                return False
        with self.reading() as connection:
            revision = self._revision(connection)
            if revision not in (None, REVISIONS[-1]):
                raise StoreError(
                    f"The database {self.name} has an older schema, and the server never writes",
                    "Run `verifleet matrix` once to upgrade it.",
                )
            return revision is not None

    def _follow_the_file(self) -> bool:
        """Whether it exists. Open connections would go on reading one that has been moved or replaced."""
        path = Path(str(self._url.database))
        inode = path.stat().st_ino if path.exists() else None
        if inode != self._inode:
            self._engine.dispose()
            self._inode = inode
        return inode is not None


@dataclass(frozen=True, slots=True)
class Tally:
    run: Run
    cells: Counter[Verdict]
    imported: int
    waiting: int  # of the UNREACHABLE cells of an unfinished run, those whose host has not been given up
    hides_a_doubt: bool  # a broken promise or a broken attempt, which the counts do not show


@dataclass(frozen=True, slots=True)
class Place:
    """Where a run stands in the store. It changes whenever the run's page would."""

    run: Run
    earlier: int | None
    later: int | None
    progress: tuple[object, ...]

    @property
    def version(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


class Browsing:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._broke_a_promise: dict[Run, bool] = {}  # of finished runs

    def tallies(self, most: int, before: int | None = None) -> list[Tally]:
        """The latest runs first, each with its cells counted by the verdict that they show."""
        a = attempts.c
        chosen = runs.select().order_by(runs.c.id.desc()).limit(most)
        if before is not None:
            chosen = chosen.where(runs.c.id < before)
        cells: dict[int, Counter[Verdict]] = defaultdict(Counter)
        imported: Counter[int] = Counter()
        with self._database.reading() as connection:
            found = [rows.as_run(row) for row in connection.execute(chosen)]
            in_runs = a.run_id.in_([run.id for run in found])
            kinds = (a.run_id, a.verdict, a.imported)
            counts = sa.select(*kinds, sa.func.count()).where(in_runs).group_by(*kinds)
            for run, verdict, is_imported, number in connection.execute(counts):
                cells[run][Verdict(verdict)] += number
                imported[run] += number * is_imported
            doubted = {run.id for run in found if self._has_broken_promise(connection, run)}
            going = {run.id for run in found if not run.finished_at}
            for cell in _repeated(connection, in_runs):
                run_id = cell.shown.run
                cells[run_id] -= Counter(tried.verdict for tried in cell.attempts if tried is not cell.shown)
                if cell.hides_a_doubt:
                    doubted.add(run_id)
                if cell.awaits_a_retry:
                    going.add(run_id)
            planned = sa.select(a.run_id, sa.func.count()).where(
                a.run_id.in_(going), UNSETTLED, a.reason == PLANNED.reason
            )
            waiting = Counter(dict(connection.execute(planned.group_by(a.run_id)).all()))
        return [
            Tally(
                run,
                cells[run.id],
                imported[run.id],
                min(waiting[run.id], cells[run.id][Verdict.UNREACHABLE]),
                run.id in doubted,
            )
            for run in found
        ]

    def _has_broken_promise(self, connection: sa.Connection, run: Run) -> bool:
        if (known := self._broke_a_promise.get(run)) is None:
            seen = connection.execute(probes.select().filter_by(run_id=run.id)).all()
            known = any(rows.as_probe(row).broken_promises for row in seen)
            if run.finished_at:
                self._broke_a_promise[run] = known
        return known

    def place(self, run: Run) -> Place:
        a, id = attempts.c, runs.c.id
        # An unanswered attempt's reason is rewritten when its host turns out to be unreachable.
        answers = sa.select(
            sa.func.count(),
            sa.func.count(a.finished_at),
            sa.func.count(a.seconds),
            sa.func.count(a.journal),
            sa.func.sum(sa.func.length(a.reason)),
        )
        probed = sa.select(sa.func.count()).select_from(probes).filter_by(run_id=run.id)
        # The page also tells which hosts can measure what today, and shows later runs and bisections.
        news = (
            sa.select(sa.func.count(runs.c.finished_at)),
            sa.select(sa.func.max(runs.c.finished_at)),  # which `resume` moves
            sa.select(sa.func.max(probes.c.id)).filter_by(run_id=None),
            sa.select(sa.func.max(investigations.c.id)),
        )
        with self._database.reading() as connection:
            progress = (
                *connection.execute(answers.where(a.run_id == run.id)).one(),
                *map(connection.scalar, (probed, *news)),
            )
            return Place(
                run,
                connection.scalar(sa.select(sa.func.max(id)).where(id < run.id)),
                connection.scalar(sa.select(sa.func.min(id)).where(id > run.id)),
                progress,
            )

    def unanswered(self) -> int:
        """How many attempts of any run have no answer."""
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(attempts).where(UNSETTLED)) or 0

    def script_paths(self, run: Run) -> dict[str, str]:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(runs.c.script_paths).filter_by(id=run.id)) or {}

    def other_kernels(self, run: Run) -> dict[str, str]:
        """By host, what --kernel had it boot."""
        query = sa.select(visits.c.host, visits.c.kernel).filter_by(run_id=run.id, other_kernel=True)
        with self._database.reading() as connection:
            return {host: kernel["source"] for host, kernel in connection.execute(query)}

    def outputs(self, wanted: Sequence[Attempt]) -> Iterator[tuple[int, Output]]:
        """By attempt, one at a time: together they may not fit in memory."""
        query = outputs.select().where(outputs.c.attempt_id.in_([attempt.id for attempt in wanted]))
        with self._database.reading() as connection:
            for row in connection.execute(query.execution_options(yield_per=16)):
                yield row.attempt_id, rows.as_output(row)

    def probes(self, last: Probe, most: int) -> list[Probe]:
        """A host's probes up to this one, oldest first."""
        with self._database.reading() as connection:
            found = connection.execute(_PROBES_BEFORE, {"host": last.host, "id": last.id, "most": most - 1})
            return [*map(rows.as_probe, reversed(found.all())), last]


def _repeated(connection: sa.Connection, among: sa.ColumnElement[bool]) -> Iterator[Cell]:
    """The few cells that have several attempts."""
    cell = (attempts.c.run_id, attempts.c.verifier, attempts.c.host)
    repeated = sa.select(*cell).where(among).group_by(*cell).having(sa.func.count() > 1).correlate(None)
    cells = defaultdict(list)
    for seen in Reader(connection).observations(among & sa.tuple_(*cell).in_(repeated)):
        cells[seen.run.id, seen.key].append(seen.attempt)
    return (Cell(tuple(tried)) for tried in cells.values())


def _refuse_writes(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA query_only = ON")
