"""The writes that carry a run from its plan to its results. Each is safe to repeat, and to race."""

import copy
import secrets
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, wraps
from itertools import chain
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec
import sqlalchemy as sa

from verifleet.catalogue.verifier import Verifier
from verifleet.errors import StoreError
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.lab.spec import KernelSpec
from verifleet.results.records import PLANNED, RunKind, WriteOff
from verifleet.results.subjects import canonical
from verifleet.store import leases, rows, settling
from verifleet.store.database import Database
from verifleet.store.leases import Lease
from verifleet.store.patience import Patience
from verifleet.store.settling import Answer
from verifleet.store.tables import UNSETTLED, attempts, probes, runs, verifiers, visits
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Artifact, Blob
from verifleet_agent.contract.verdicts import Verdict

_UNSETTLED = attempts.c.verdict == Verdict.UNREACHABLE.value
_OWED = _UNSETTLED | attempts.c.written_off.is_not(None)


@dataclass(frozen=True, slots=True)
class Pending:
    id: int
    verifier: Verifier
    batch: str
    journal: str | None = None  # the one that it was sent to
    journal_place: str | None = None
    written_off: WriteOff | None = None  # it is ERROR by now, but that journal may still have its answer


@dataclass(frozen=True)
class Share:
    """What one host still owes a run."""

    run: int
    host: str
    only_if: tuple[str, ...]
    asked: tuple[str, ...]
    pending: tuple[Pending, ...]
    subject: str | None = None
    artifacts: tuple[Artifact, ...] = ()
    kernel: KernelSpec | None = None
    kernel_entry: str | None = None

    @property
    def blobs(self) -> set[Blob]:
        of_verifiers = (blob for attempt in self.pending for blob in attempt.verifier.program.blobs)
        return {*of_verifiers, *(artifact.blob for artifact in self.artifacts)}


P = ParamSpec("P")
T = TypeVar("T")


def _patiently(method: Callable[Concatenate["Delivery", P], T]) -> Callable[Concatenate["Delivery", P], T]:
    """For what is done while hosts are at work: an outage of the database is waited out."""

    @wraps(method)
    def insisting(self: "Delivery", /, *arguments: P.args, **options: P.kwargs) -> T:
        return self.patience.insist(lambda: method(self, *arguments, **options))

    return insisting


class Delivery:
    def __init__(self, database: Database, patience: Patience) -> None:
        self.patience = patience
        self._database = database
        self._waiting: dict[object, list[Answer]] = {}  # by caller
        self._committing = threading.Lock()
        self._lease: Lease | None = None

    def under(self, lease: Lease | None) -> "Delivery":
        """One that starts nothing once the lease is lost. A host's own answer is kept whoever brings it."""
        fenced = copy.copy(self)
        fenced._lease = lease
        return fenced

    def plan(
        self,
        kind: RunKind,
        subject: str | None,
        cells: Sequence[tuple[Target, Sequence[Verifier]]],
        artifacts: Sequence[Artifact] = (),
    ) -> int:
        """Writes a new run with all its cells, before anything is sent."""
        subject, imported = subject and canonical(subject), kind == RunKind.IMPORT
        names = (name for target, chosen in cells for name in (target.host.name, *(v.name for v in chosen)))
        self._database.check_storable(chain([subject or ""], names))
        last_probe = sa.select(sa.func.max(probes.c.id)).scalar_subquery()
        with self._database.writing() as connection:
            new_run = runs.insert().values(
                kind=kind,
                subject=subject,
                started_at=datetime.now(UTC),
                last_probe=last_probe,
                artifacts=msgspec.to_builtins(artifacts) or None,
                script_paths={v.name: v.path for _, chosen in cells for v in chosen if v.path} or None,
            )
            run: int = connection.execute(new_run.returning(runs.c.id)).scalar_one()
            self._remember(connection, (verifier for _, chosen in cells for verifier in chosen))
            columns = [
                {
                    "run_id": run,
                    "host": target.host.name,
                    "position": position,
                    "tags": target.host.tags,
                    "promises": target.host.promises,
                    "only_if": target.only_if,
                    "asked": target.asked,
                    "kernel": target.host.guest and msgspec.to_builtins(target.host.guest.kernel_spec),
                    "other_kernel": target.host.other_kernel,
                }
                for position, (target, _) in enumerate(cells)
            ]
            connection.execute(visits.insert(), columns)
            for target, chosen in cells:
                connection.execute(attempts.insert(), _planned(run, target.host.name, chosen, imported))
        return run

    @_patiently
    def add_attempts(self, run: int, host: str, chosen: Sequence[Verifier]) -> list[Pending]:
        """New attempts at some cells of a host that is already in the run."""
        with self._database.writing() as connection:
            return self._add(connection, run, host, chosen)

    @_patiently
    def follow_up(self, run: int, host: str, after: Mapping[int, Verifier]) -> list[Pending]:
        """A new attempt after each of these, unless another coordinator has already added one."""
        if not after:
            return []
        latest = sa.select(sa.func.max(attempts.c.id)).filter_by(run_id=run, host=host)
        with self._owning() as connection:
            connection.execute(visits.select().filter_by(run_id=run, host=host).with_for_update())
            last = set(connection.scalars(latest.group_by(attempts.c.verifier)))
            return self._add(connection, run, host, [after[id] for id in after if id in last])

    @_patiently
    def shares(self, run: int, host: str | None = None) -> list[Share]:
        """Of all its hosts, or of one."""
        pending, only = defaultdict(list), {"host": host} if host else {}
        a = attempts.c
        owed = sa.select(
            a.id, a.host, a.verifier, a.digest, a.batch, a.journal, a.journal_place, a.written_off
        )
        with self._database.reading() as connection:
            known = {(v.name, v.digest): v for v in rows.verifiers_of(connection, run, **only)}
            for row in connection.execute(owed.filter_by(run_id=run, **only).where(_OWED).order_by(a.id)):
                verifier = known[row.verifier, row.digest]
                pending[row.host].append(
                    Pending(
                        row.id,
                        verifier,
                        row.batch,
                        row.journal,
                        row.journal_place,
                        row.written_off and WriteOff(row.written_off),
                    )
                )
            if not pending:
                return []
            (planned,) = map(rows.as_run, rows.fetch(connection, runs, [run]))
            columns = visits.select().filter_by(run_id=run, **only).order_by(visits.c.position)
            return [
                Share(
                    run,
                    row.host,
                    tuple(row.only_if),
                    tuple(row.asked or ()),
                    tuple(pending[row.host]),
                    planned.subject,
                    planned.artifacts,
                    row.kernel and msgspec.convert(row.kernel, KernelSpec),
                    row.kernel_entry,
                )
                for row in connection.execute(columns)
                if pending[row.host]
            ]

    @_patiently
    def answered(self, run: int, hosts: Sequence[str]) -> dict[str, Counter[Verdict]]:
        """By host, how many of the attempts that were sent to it have each verdict."""
        a, counts = attempts.c, defaultdict[str, Counter[Verdict]](Counter)
        query = sa.select(a.host, a.verdict, sa.func.count()).where(
            a.run_id == run, ~_OWED, a.suite.is_(None)
        )
        with self._database.reading() as connection:
            for part in rows.in_parts(hosts):
                found = connection.execute(query.where(a.host.in_(part)).group_by(a.host, a.verdict))
                for host, verdict, number in found:
                    counts[host][Verdict(verdict)] = number
        return counts

    @_patiently
    def pin_kernel(self, run: int, kernel: KernelSpec, entry: str) -> str:
        """Returns the entry that the run boots for this kernel, which is another if someone was quicker."""
        guests = sa.select(visits.c.host, visits.c.kernel).where(visits.c.kernel.is_not(None))
        with self._database.writing() as connection:
            asked = connection.execute(guests.filter_by(run_id=run))
            hosts = [host for host, theirs in asked if msgspec.convert(theirs, KernelSpec) == kernel]
            theirs = (visits.c.run_id == run) & visits.c.host.in_(hosts)
            pinned = sa.select(visits.c.kernel_entry).where(theirs).order_by(visits.c.host).with_for_update()
            entry = next(filter(None, connection.scalars(pinned).all()), entry)
            connection.execute(visits.update().where(theirs).values(kernel_entry=entry))
        return entry

    def owed_blobs(self) -> set[Blob]:
        """Those that `resume` would have to send."""
        with self._database.reading() as connection:
            open_runs = connection.scalars(sa.select(attempts.c.run_id).where(UNSETTLED).distinct()).all()
        return {blob for run in open_runs for share in self.shares(run) for blob in share.blobs}

    def unfinished(self, before: int) -> int | None:
        """The latest earlier run that has an attempt which a host has yet to answer."""
        a = attempts.c
        query = sa.select(sa.func.max(a.run_id)).where(UNSETTLED, ~a.imported, a.run_id < before)
        with self._database.reading() as connection:
            run: int | None = connection.scalar(query)
        return run

    @_patiently
    def record_probe(
        self, host: Host, facts: Facts, warnings: Sequence[str] = (), run: int | None = None
    ) -> int:
        seen = {"at": datetime.now(UTC), "facts": facts, "warnings": warnings}
        new = probes.insert().values(
            run_id=run, host=host.name, tags=host.tags, promises=host.promises, **seen
        )
        with self._owning() as connection:
            probe: int = connection.execute(new.returning(probes.c.id)).scalar_one()
            connection.execute(visits.update().filter_by(run_id=run, host=host.name).values(probe_id=probe))
        return probe

    @_patiently
    def mark_sent(
        self, ids: Sequence[int], journal: str, place: str = "", probe: int | None = None
    ) -> set[int]:
        """Ties attempts to one journal for good. Returns those that may be sent to it.

        `probe` is the one under which they may start. One that is sent again may have started under either
        probe, so its facts are unknown until its answer says which.
        """
        claim = _claim(with_probe=bool(probe))
        values = {"to": journal, "place": place, **({"probe": probe} if probe else {})}
        with self._owning() as connection:
            return {
                id
                for part in rows.in_parts(sorted(ids))
                for id in connection.scalars(claim, {"ids": part, **values})
            }

    def settle(self, answers: Iterable[Answer], *, only_copy: bool = False) -> None:
        """Returns once they are committed. Threads that come together share one commit.

        With `only_copy`, no host keeps them, so the database is waited for as long as it takes.
        """
        caller = object()
        own = self._waiting[caller] = list(answers)
        with self._committing:
            if caller not in self._waiting:
                return
            together = self._waiting.copy()
            del self._waiting[caller]
            try:
                self.patience.insist(lambda: self._commit(together.values()), for_good=only_copy)
            except StoreError:
                if len(together) == 1:
                    raise
                # The database may have refused another caller's answer, so now each goes alone.
                self.patience.insist(lambda: self._commit([own]), for_good=only_copy)
            else:
                for other in together.keys() - {caller}:
                    del self._waiting[other]

    def _commit(self, groups: Iterable[list[Answer]]) -> None:
        if not (answers := sorted(chain.from_iterable(groups), key=lambda answer: answer.attempt)):
            return
        with self._database.writing() as connection:
            for part in rows.in_parts(answers):
                settling.settle(connection, {answer.attempt: answer for answer in reversed(part)})

    @_patiently
    def explain(self, ids: Sequence[int], reason: str, remedy: str) -> None:
        """Says why attempts are still UNREACHABLE."""
        update = attempts.update().values(reason=reason, remedy=remedy)
        for part in rows.in_parts(ids):
            with self._owning() as connection:
                connection.execute(update.where(_locked(part, _UNSETTLED)))

    @_patiently
    def drop(self, share: Share) -> bool:
        """Takes out a host whose facts are not those asked for. False if it has taken part already."""
        column = {"run_id": share.run, "host": share.host}
        with self._owning() as connection:
            if connection.scalar(sa.select(visits.c.probe_id).filter_by(**column).with_for_update()):
                return False
            for table in (attempts, visits):
                connection.execute(table.delete().filter_by(**column))
        return True

    @_patiently
    def discard_if_empty(self, run: int) -> bool:
        has_hosts = sa.exists().where(visits.c.run_id == run)
        with self._database.writing() as connection:
            return connection.execute(runs.delete().where(runs.c.id == run, ~has_hosts)).rowcount > 0

    @_patiently
    def finish(self, run: int) -> None:
        with self._database.writing() as connection:
            connection.execute(runs.update().filter_by(id=run).values(finished_at=datetime.now(UTC)))

    @_patiently
    def require_lease(self) -> None:
        if self._lease:
            with self._database.writing() as connection:
                leases.require(connection, self._lease)

    @contextmanager
    def _owning(self) -> Iterator[sa.Connection]:
        with self._database.writing() as connection:
            if self._lease:
                leases.require(connection, self._lease)
            yield connection

    def _add(
        self, connection: sa.Connection, run: int, host: str, chosen: Sequence[Verifier]
    ) -> list[Pending]:
        if not chosen:
            return []
        self._remember(connection, chosen)
        planned = _planned(run, host, chosen, imported=False)
        insert = attempts.insert().returning(attempts.c.id, sort_by_parameter_order=True)
        ids = connection.scalars(insert, planned).all()
        return [Pending(id, verifier, planned[0]["batch"]) for id, verifier in zip(ids, chosen, strict=True)]

    def _remember(self, connection: sa.Connection, chosen: Iterable[Verifier]) -> None:
        unique = {(verifier.name, verifier.digest): verifier for verifier in chosen}
        columns = [rows.verifier_columns(unique[key]) for key in sorted(unique)]  # sorted, against deadlock
        connection.execute(self._database.insert_new(verifiers), columns)


def _planned(run: int, host: str, chosen: Sequence[Verifier], imported: bool) -> list[dict[str, Any]]:
    shared = {"run_id": run, "host": host, "batch": secrets.token_hex(16), "imported": imported}
    shared.update(rows.result_columns(PLANNED))
    return [{**shared, "verifier": verifier.name, "digest": verifier.digest} for verifier in chosen]


@cache
def _claim(*, with_probe: bool) -> sa.Update:
    a, probe = attempts.c, sa.bindparam("probe", type_=attempts.c.probe_id.type)
    journal = sa.bindparam("to", type_=a.journal.type)
    claim = (
        attempts.update()
        .where(a.journal.is_(None) | (a.journal == journal), _locked(sa.bindparam("ids"), _OWED))
        .values(journal=journal, journal_place=sa.bindparam("place"))
        .returning(a.id)
    )
    is_certain = a.journal.is_(None) | (a.probe_id == probe)
    return claim.values(probe_id=sa.case((is_certain, probe))) if with_probe else claim


def _locked(
    ids: Sequence[int] | sa.BindParameter[Any], state: sa.ColumnElement[bool]
) -> sa.ColumnElement[bool]:
    """Those in that state. Every writer locks attempts in the order of their ids, so that none deadlock."""
    locked = sa.select(attempts.c.id).where(attempts.c.id.in_(ids), state).order_by(attempts.c.id)
    return attempts.c.id.in_(locked.with_for_update().correlate(None))
