"""From rows to attempts. A run may have a million, so what they have in common is read once and shared."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from sys import intern
from typing import Any

import sqlalchemy as sa

from verifleet.protocols import LINE_BY_LINE
from verifleet.results.observation import Observation
from verifleet.results.records import Attempt, Probe, Run, WriteOff
from verifleet.results.result import Failure, Reading, Result
from verifleet.store import rows
from verifleet.store.tables import attempts, runs, verifiers, visits
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Cause, Verdict

_REMEMBERED = 4096
_a = attempts.c
# In this order, which `_made` relies on. JSON comes as text, so that equal results are decoded once.
_COLUMNS = sa.select(
    *(_a.id, _a.run_id, _a.probe_id, _a.host, _a.verifier, _a.digest, _a.suite, _a.parent, _a.imported),
    *(_a.journal, _a.written_off, _a.finished_at, _a.seconds, _a.exit_status, sa.cast(_a.artifacts, sa.Text)),
    *(_a.verdict, _a.reason, _a.cause, _a.remedy, _a.unfinished),
    *(sa.cast(column, sa.Text) for column in (_a.readings, _a.notes, _a.failures)),
)


class Reader:
    """For one transaction. `known` has the probes that were read before, and gains the new ones."""

    def __init__(self, connection: sa.Connection, known: dict[int, Probe] | None = None) -> None:
        self._connection = connection
        self._probes = {} if known is None else known
        self._runs: dict[int, Run] = {}
        self._result = lru_cache(_REMEMBERED)(_result)
        self._checked = lru_cache(_REMEMBERED)(_checked)
        self._shared = lru_cache(_REMEMBERED)(lambda value: value)

    def observations(self, *choices: sa.ColumnElement[bool]) -> list[Observation]:
        """The attempts that any of the choices picks, oldest first, each with its run."""
        results = (self._connection.execute(_COLUMNS.where(choice)) for choice in choices)
        return [Observation(attempt, self._runs[attempt.run]) for attempt in self._read(results)]

    def of_run(self, run: int, *, cases: bool) -> list[Attempt]:
        """Oldest first."""
        query = _COLUMNS.where(_a.run_id == run, sa.true() if cases else _a.suite.is_(None))
        return self._read([self._connection.execute(query.execution_options(stream_results=True))])

    def _read(self, results: Iterable[sa.CursorResult[Any]]) -> list[Attempt]:
        parts = (part for result in results for part in result.partitions(rows.AT_ONCE))
        return sorted((attempt for part in parts for attempt in self._made(part)), key=attrgetter("id"))

    def _made(self, part: Sequence[Sequence[Any]]) -> Iterator[Attempt]:
        planned_tags = self._fetch_what_they_refer_to(part)
        for row in part:
            id, run_id, probe_id, host, verifier, digest, suite, parent, imported = row[:9]
            journal, written_off, finished_at, seconds, exit_status, artifacts = row[9:15]
            run, probe, result = self._runs[run_id], self._probes.get(probe_id), self._result(*row[15:])
            # With no probe to date it, a measurement is as old as it can be.
            at = probe.at if probe else run.started_at if result.verdict.measured else finished_at
            yield Attempt(
                id,
                run.id,
                intern(verifier),
                intern(host),
                intern(digest),
                result,
                at or run.started_at,
                probe,
                probe.tags if probe else planned_tags.get((run_id, host), ()),
                written_off == WriteOff.ELSEWHERE
                or (bool(journal) and result.verdict is Verdict.UNREACHABLE),
                self._shared(finished_at),
                seconds,
                exit_status,
                suite and intern(suite),
                self._shared(parent),
                imported,
                self._checked(artifacts),
                bool(suite) and (suite, digest) in self._told_line_by_line,
            )

    def _fetch_what_they_refer_to(
        self, part: Sequence[Sequence[Any]]
    ) -> dict[tuple[int, str], tuple[str, ...]]:
        """Returns, by run and host, the tags that were planned for those that have no probe."""
        connection, v = self._connection, visits.c
        run_ids, probe_ids, hosts = zip(*{row[1:4] for row in part}, strict=True)
        for row in rows.fetch(connection, runs, (id for id in run_ids if id not in self._runs)):
            self._runs[row.id] = rows.as_run(row)
        rows.probes_by_id(connection, probe_ids, self._probes)
        if all(probe_ids):
            return {}
        planned = sa.select(v.run_id, v.host, v.tags).where(v.run_id.in_({*run_ids}), v.host.in_({*hosts}))
        return {(run, host): tuple(tags) for run, host, tags in connection.execute(planned)}

    @cached_property
    def _told_line_by_line(self) -> set[tuple[str, str]]:
        query = sa.select(verifiers.c.name, verifiers.c.digest).where(verifiers.c.protocol == LINE_BY_LINE)
        return {(name, digest) for name, digest in self._connection.execute(query)}


def _result(
    verdict: str,
    reason: str | None,
    cause: str | None,
    remedy: str | None,
    unfinished: str | None,
    readings: str,
    notes: str,
    failures: str | None,
) -> Result:
    return Result(
        Verdict(verdict),
        reason,
        Cause(cause) if cause else None,
        remedy,
        tuple(Reading(*reading) for reading in _listed(readings)),
        tuple(_listed(notes)),
        tuple(
            Failure(text, fault and Fault(fault), "own" in marks) for text, fault, *marks in _listed(failures)
        ),
        Verdict(unfinished) if unfinished else None,
    )


def _listed(column: str | None) -> Sequence[Any]:
    """Most are empty, and need no decoder."""
    return () if column in (None, "null", "[]") else json.loads(str(column))


def _checked(artifacts: str | None) -> Mapping[str, str]:
    return json.loads(artifacts or "null") or {}
