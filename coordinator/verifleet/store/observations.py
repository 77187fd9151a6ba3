"""Looking back across runs.

A question about cells costs the same however long the history is. It seeks the newest entry of an index for
each cell and verdict, so a cell that was never measured is one seek that finds nothing, not a scan.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import product
from operator import attrgetter

import sqlalchemy as sa

from verifleet.catalogue.verifier import Verifier
from verifleet.policy.names import parents
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey, Mark, Observation
from verifleet.results.records import Attempt, Probe, Run, RunKind
from verifleet.store import rows, seeks
from verifleet.store.database import Database
from verifleet.store.reading import Reader
from verifleet.store.tables import attempts, probes, runs, visits
from verifleet_agent.contract.verdicts import Verdict

_MAY_CHANGE = (Verdict.UNREACHABLE, Verdict.ERROR)  # all that `settling` lets a later answer replace
_MOST_NAMES = 20  # beyond it, searching a probe costs more than reading it
_BY_ID = attrgetter("attempt")
_RUN_AFTER = sa.select(sa.exists().where(runs.c.id > sa.bindparam("run")))


def is_of_the_host(probe: sa.FromClause) -> sa.ColumnElement[bool]:
    """Not one that came with imported results, nor one of a guest on a kernel from --kernel."""
    imported = sa.exists().where(runs.c.id == probe.c.run_id, runs.c.kind == RunKind.IMPORT)
    other = sa.exists().where(
        visits.c.run_id == probe.c.run_id, visits.c.host == probe.c.host, visits.c.other_kernel
    )
    return ~imported & ~other


class History:
    def __init__(self, database: Database, at_hand: Matrix | None = None) -> None:
        """For many questions in a row about a run, its matrix is `at_hand`: what it has is not read again."""
        self._database, self._at_hand = database, at_hand
        self._probes = {v.probe.id: v.probe for v in at_hand.visits if v.probe} if at_hand else None
        self._dates: dict[int, datetime] = {}
        self._last_attempts: dict[int, int] = {}  # by run

    def about(self, matrix: Matrix) -> "History":
        """One that has this matrix at hand."""
        return self if self._at_hand is matrix else History(self._database, matrix)

    def latest_run(
        self, *, kind: RunKind | None = None, but: Collection[RunKind] = (), before: int | None = None
    ) -> Run | None:
        """The newest run that has finished."""
        query = runs.select().where(runs.c.finished_at.is_not(None), runs.c.kind.not_in(but))
        if kind is not None:
            query = query.filter_by(kind=kind)
        if before is not None:
            query = query.where(runs.c.id < before)
        with self._database.reading() as connection:
            row = connection.execute(query.order_by(runs.c.id.desc()).limit(1)).first()
        return rows.as_run(row) if row else None

    def first_nightly(self) -> int | None:
        with self._database.reading() as connection:
            first: int | None = connection.scalar(
                sa.select(sa.func.min(runs.c.id)).filter_by(kind=RunKind.NIGHTLY)
            )
        return first

    def subjects(self) -> list[str]:
        return self._values(runs.c.subject)

    def names(self) -> list[str]:
        """The name of every verifier and case that was ever attempted."""
        return self._values(attempts.c.verifier)

    def verifiers_of(self, run: int) -> list[Verifier]:
        """As they were then."""
        with self._database.reading() as connection:
            return rows.verifiers_of(connection, run)

    def hosts(self, verifier: str) -> list[str]:
        return self._values(attempts.c.host, attempts.c.verifier == verifier)

    def of_run(self, run: int, hosts: Sequence[str]) -> list[Observation]:
        in_run = attempts.c.run_id == run
        return self._observe(*(in_run & attempts.c.host.in_(part) for part in rows.in_parts(hosts)))

    def to_compare(
        self, two: tuple[int, int], hosts: Sequence[str], leaving_out: Iterable[Verdict], of: Sequence[int]
    ) -> tuple[set[CellKey], list[Observation]]:
        """Two runs' cells, and their attempts in the runs `of`.

        A cell that had just one verdict in both runs is left out if that is among `leaving_out`, unless it
        has ever had cases. All are read in one transaction, since a suite whose answer came in between would
        be seen without its failed cases.
        """
        a, lowest, highest = attempts.c, sa.func.min, sa.func.max
        _, (suite,) = seeks.table(self._database.is_sqlite, 1)
        is_left_out = sa.and_(
            lowest(a.run_id) != highest(a.run_id),
            lowest(a.verdict) == highest(a.verdict),
            lowest(a.verdict).in_([verdict.value for verdict in leaving_out]),
            a.verifier.not_in(sa.select(suite)),
        )
        wanted = sa.func.aggregate_strings(sa.case((a.run_id.in_(of), sa.cast(a.id, sa.Text))), ",")
        cells = sa.select(a.verifier, a.host, wanted).where(a.run_id.in_(two)).group_by(a.verifier, a.host)
        with self._database.reading() as connection:
            names = connection.scalars(seeks.distinct(a.verifier))
            suites = seeks.given_names({suite for name in names for suite in parents(name)})
            queries = (cells.where(a.host.in_(part)).having(~is_left_out) for part in rows.in_parts(hosts))
            found = [row for query in queries for row in connection.execute(query, suites).all()]
            ids = [int(id) for _, _, listed in found if listed for id in listed.split(",")]
            seen = Reader(connection, self._probes).observations(*map(a.id.in_, rows.in_parts(ids)))
        return {(verifier, host) for verifier, host, _ in found}, seen

    def hosts_of_run(self, run: int) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(sa.select(visits.c.host).filter_by(run_id=run)))

    def cases_of(self, suites: Iterable[Attempt], only: str | None = None) -> list[Observation]:
        """With `only`, those in that row."""
        a = attempts.c
        if only:
            parts = rows.in_parts([suite.id for suite in suites])
            return self._observe(*((a.verifier == only) & a.parent.in_(part) for part in parts))
        return self._observe(*((a.run_id == s.run) & (a.host == s.host) & (a.parent == s.id) for s in suites))

    def of_subject(self, subject: str, verifiers: Collection[str] | None = None) -> list[Observation]:
        """With `verifiers`, only the attempts of those and of their cases, and every FAIL."""
        a = attempts.c
        with self._database.reading() as connection:
            ids = connection.scalars(sa.select(runs.c.id).filter_by(subject=subject)).all()
        relevant: sa.ColumnElement[bool] = sa.true()
        if verifiers is not None:
            relevant = sa.func.coalesce(a.suite, a.verifier).in_(verifiers) | (
                a.verdict == Verdict.FAIL.value
            )
        return self._observe(*(a.run_id.in_(part) & relevant for part in rows.in_parts(ids)))

    def hosts_of_subject(self, subject: str) -> set[str]:
        with self._database.reading() as connection:
            return set(
                connection.scalars(sa.select(visits.c.host).join(runs).where(runs.c.subject == subject))
            )

    def recent(self, verifier: str, hosts: Iterable[str], most: int) -> list[Observation]:
        """The last `most` attempts at a verifier on each host."""
        marks = self.marks(verifier, hosts, most)
        return self.by_id([mark.attempt for of_host in marks.values() for mark in of_host])

    def marks(
        self, verifier: str, hosts: Iterable[str], most: int, around: Run | None = None
    ) -> dict[str, list[Mark]]:
        """By host, its last `most` attempts, oldest first. With `around`, a third may follow that run."""
        asked = {"verifier": verifier, **seeks.given_names(hosts)}

        def first(number: int, bounds: Mapping[str, int], *, newest: bool) -> dict[str, list[Mark]]:
            query = seeks.marks(self._database.is_sqlite, *bounds, newest_first=newest)
            with self._database.reading() as connection:
                listed = connection.execute(query, {**asked, **bounds, "most": number}).all()
            found = ((row[0], seeks.read_marks(row[1:])) for row in listed)
            return {
                host: sorted(marks, key=_BY_ID, reverse=newest)[:number] for host, marks in found if marks
            }

        earlier = first(most, {"last_run": around.id} if around else {}, newest=True)
        later = {}
        if around and self._has_run_after(around):
            later = first(most // 3, {"after_run": around.id}, newest=False)
        chosen = {name: [*later.get(name, ()), *earlier.get(name, ())][:most] for name in earlier | later}
        return {name: sorted(marks, key=_BY_ID) for name, marks in chosen.items()}

    def by_id(self, ids: Sequence[int]) -> list[Observation]:
        """Oldest first."""
        known = self._settled
        unread = rows.in_parts([id for id in ids if id not in known])
        seen = self._observe(*(attempts.c.id.in_(part) for part in unread)) if unread else []
        return sorted([*seen, *(known[id] for id in known.keys() & ids)], key=attrgetter("attempt.id"))

    def run_dates(self, ids: Iterable[int]) -> Mapping[int, datetime]:
        """Of those runs, and perhaps of others."""
        if unread := set(ids) - self._dates.keys():
            with self._database.reading() as connection:
                self._dates.update((row.id, row.started_at) for row in rows.fetch(connection, runs, unread))
        return self._dates

    def newest(
        self,
        cells: Collection[CellKey],
        verdicts: Iterable[Verdict],
        *,
        up_to: Run | None = None,
        kind: RunKind | None = None,
    ) -> list[Observation]:
        """Each cell's newest attempt with each verdict, in `up_to` or before. Never an imported one."""
        bounds: dict[str, object] = {"run_kind": kind} if kind else {}
        if cells and up_to:
            bounds |= {"last_attempt": self._last_attempt(up_to.id), "last_run": up_to.id}
        return self._seek(("verifier", "host"), cells, verdicts, bounds)

    def newest_of_version(
        self, versions: Sequence[Verifier], hosts: Iterable[str], verdicts: Iterable[Verdict]
    ) -> list[Observation]:
        """The same, among the attempts at just these versions of the verifiers."""
        keys = [(verifier.name, verifier.digest, host) for verifier, host in product(versions, hosts)]
        return self._seek(("verifier", "digest", "host"), keys, verdicts, {})

    def last_probes(self, hosts: Iterable[str]) -> dict[str, Probe]:
        names, (name,) = seeks.table(self._database.is_sqlite, 1)
        inner = probes.alias()
        newest = sa.select(inner.c.id).where(inner.c.host == name, is_of_the_host(inner))
        query = sa.select(newest.order_by(inner.c.id.desc()).limit(1).scalar_subquery()).select_from(names)
        with self._database.reading() as connection:
            ids = connection.scalars(query, seeks.given_names(hosts))
            return {probe.host: probe for probe in rows.probes_by_id(connection, ids, self._probes or {})}

    def probes_outside_runs(self) -> dict[str, list[int]]:
        """By host, their ids, newest first. For all hosts at once, since no index has both."""
        query = sa.select(probes.c.host, probes.c.id).filter_by(run_id=None).order_by(probes.c.id.desc())
        found = defaultdict(list)
        with self._database.reading() as connection:
            for host, id in connection.execute(query):
                found[host].append(id)
        return found

    def recent_probes(self, host: str, most: int, also: Sequence[int], naming: Sequence[str]) -> list[Probe]:
        """Newest first, and only as far back as the last that names one of these facts."""
        text = sa.cast(probes.c.facts, sa.Text)
        tests = [text.contains(json.dumps(name), autoescape=True) for name in naming]
        names_one = sa.or_(*tests) if len(tests) <= _MOST_NAMES else sa.true()
        newest = sa.select(probes.c.id).filter_by(host=host).where(is_of_the_host(probes))
        with self._database.reading() as connection:
            ids = {*also, *connection.scalars(newest.order_by(probes.c.id.desc()).limit(most))}
            first = connection.scalar(
                sa.select(sa.func.min(probes.c.id)).where(probes.c.id.in_(ids), names_one)
            )
            wanted = sorted((id for id in ids if first and id >= first), reverse=True)
            return rows.probes_by_id(connection, wanted, self._probes or {})

    def missed_visits(self, hosts: Iterable[str]) -> list[Observation]:
        """For each host that gave no facts to the last finished run that asked, one attempt of that run."""
        _, (name,) = seeks.table(self._database.is_sqlite, 1)
        counts = sa.exists().where(
            runs.c.id == visits.c.run_id, runs.c.finished_at.is_not(None), runs.c.kind != RunKind.IMPORT
        )
        last = sa.select(visits.c.run_id).where(
            visits.c.host == name, counts, visits.c.other_kernel.is_not(True)
        )
        query = sa.select(name, last.order_by(visits.c.run_id.desc()).limit(1).scalar_subquery())
        with self._database.reading() as connection:
            visited = {
                (host, run) for host, run in connection.execute(query, seeks.given_names(hosts)) if run
            }
            unseen = sa.select(visits.c.host, visits.c.run_id).where(
                visits.c.run_id.in_({run for _, run in visited}), visits.c.probe_id.is_(None)
            )
            missed = visited & set(map(tuple, connection.execute(unseen)))
            firsts = (
                sa.select(attempts.c.host, attempts.c.run_id, sa.func.min(attempts.c.id))
                .where(attempts.c.run_id.in_({run for _, run in missed}))
                .group_by(attempts.c.host, attempts.c.run_id)
            )
            ids = [id for host, run, id in connection.execute(firsts) if (host, run) in missed]
        return self.by_id(ids)

    def last_probe_before(self, run: Run) -> int:
        """The id of the newest probe, of any host, when the run was planned."""
        with self._database.reading() as connection:
            return connection.scalar(sa.select(runs.c.last_probe).filter_by(id=run.id)) or 0

    def _last_attempt(self, run: int) -> int:
        """It takes a scan of the run. Only with a matrix at hand is it kept, as late answers change it."""
        kept = self._last_attempts if self._at_hand else {}
        if run not in kept:
            # With + 0, neither database can prefer an index that is merely in the right order.
            query = sa.select(sa.func.max(attempts.c.id + 0)).filter_by(run_id=run)
            with self._database.reading() as connection:
                kept[run] = connection.scalar(query) or 0
        return kept[run]

    def _has_run_after(self, run: Run) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(_RUN_AFTER, {"run": run.id}))

    def _seek(
        self,
        columns: tuple[str, ...],
        keys: Collection[Sequence[str]],
        verdicts: Iterable[Verdict],
        bounds: Mapping[str, object],
    ) -> list[Observation]:
        if not keys:
            return []
        query = seeks.newest(self._database.is_sqlite, columns, tuple(verdicts), *bounds)
        with self._database.reading() as connection:
            found = connection.execute(query, {**bounds, **seeks.given(keys)}).all()
        return self.by_id([id for row in found for id in row if id])

    @cached_property
    def _settled(self) -> dict[int, Observation]:
        """Those at hand that no late answer can replace. Not the cases, of which there may be a million."""
        if not (matrix := self._at_hand):
            return {}
        tried = (it for row in matrix.rows if not row.suite for c in row.cells.values() for it in c.attempts)
        return {it.id: Observation(it, matrix.run) for it in tried if it.verdict not in _MAY_CHANGE}

    def _values(self, column: sa.Column[str], *tests: sa.ColumnElement[bool]) -> list[str]:
        with self._database.reading() as connection:
            return sorted(connection.scalars(seeks.distinct(column, *tests)))

    def _observe(self, *choices: sa.ColumnElement[bool]) -> list[Observation]:
        with self._database.reading() as connection:
            return Reader(connection, self._probes).observations(*choices)
