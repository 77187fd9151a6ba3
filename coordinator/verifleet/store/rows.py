"""Between table rows and records."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from verifleet.catalogue.verifier import Verifier
from verifleet.protocols import LINE_BY_LINE
from verifleet.results.observation import Observation
from verifleet.results.records import Attempt, Output, Probe, Run, RunKind, WriteOff
from verifleet.results.result import Failure, Reading, Result
from verifleet.store.tables import attempts, probes, runs, verifiers, visits
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.messages import Artifact, Collected, Program
from verifleet_agent.contract.verdicts import Cause, Verdict

_AT_ONCE = 5000
_NONE_CHECKED: Mapping[str, str] = {}  # shared, since most attempts have none

T = TypeVar("T")


def in_parts(items: Sequence[T]) -> list[Sequence[T]]:
    """Both databases limit a statement's parameters."""
    return [items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE)]


def result_columns(result: Result) -> dict[str, Any]:
    return {
        "verdict": result.verdict.value,
        "cause": result.cause and result.cause.value,
        "reason": result.reason,
        "remedy": result.remedy,
        "readings": [[reading.name, reading.value, reading.unit] for reading in result.readings],
        "notes": result.notes,
        "failures": [[failure.text, failure.fault] for failure in result.failures] or None,
        "unfinished": result.unfinished and result.unfinished.value,
    }


def verifier_columns(verifier: Verifier) -> dict[str, Any]:
    described = {key: getattr(verifier, key) for key in ("name", "digest", "claim", "protocol")}
    return {**described, "program": msgspec.json.encode(verifier.program)}


def output_columns(output: Output) -> dict[str, Any]:
    files = msgspec.msgpack.encode(output.files) if output.files else None
    return {"stdout": output.stdout, "stderr": output.stderr, "files": files}


def observe(connection: sa.Connection, *choices: sa.ColumnElement[bool]) -> list[Observation]:
    """The attempts that any of the choices picks, oldest first, each with what its host was like."""
    found = [row for choice in choices for row in connection.execute(attempts.select().where(choice))]
    run_of = {row.id: as_run(row) for row in fetch(connection, runs, (row.run_id for row in found))}
    probe_of = {row.id: as_probe(row) for row in fetch(connection, probes, (row.probe_id for row in found))}
    planned_tags = _planned_tags(connection, {(row.run_id, row.host) for row in found if not row.probe_id})
    by_line = _told_line_by_line(connection) if any(row.suite for row in found) else set()
    observations = []
    for row in sorted(found, key=lambda row: row.id):
        run, probe = run_of[row.run_id], probe_of.get(row.probe_id)
        tags = probe.tags if probe else planned_tags.get((run.id, row.host), ())
        attempt = _as_attempt(row, run, probe, tags, is_detail=(row.suite, row.digest) in by_line)
        observations.append(Observation(attempt, run))
    return observations


def _told_line_by_line(connection: sa.Connection) -> set[tuple[str, str]]:
    query = sa.select(verifiers.c.name, verifiers.c.digest).where(verifiers.c.protocol == LINE_BY_LINE)
    return {(name, digest) for name, digest in connection.execute(query)}


def fetch(connection: sa.Connection, table: sa.Table, ids: Iterable[int | None]) -> list[sa.Row[Any]]:
    parts = in_parts(list(set(filter(None, ids))))
    return [row for part in parts for row in connection.execute(table.select().where(table.c.id.in_(part)))]


def verifiers_of(connection: sa.Connection, run: int, **column: str) -> list[Verifier]:
    """Each version that the run has an attempt at, by name."""
    query = verifiers.select().where(used_in(run, **column)).order_by(verifiers.c.name)
    return [as_verifier(row) for row in connection.execute(query)]


def used_in(run: int, **column: str) -> sa.ColumnElement[bool]:
    used = sa.select(attempts.c.verifier, attempts.c.digest).filter_by(run_id=run, **column).distinct()
    return sa.tuple_(verifiers.c.name, verifiers.c.digest).in_(used)


def _planned_tags(
    connection: sa.Connection, columns: set[tuple[int, str]]
) -> dict[tuple[int, str], tuple[str, ...]]:
    """By run and host."""
    v = visits.c
    query = sa.select(v.run_id, v.host, v.tags).where(v.host.in_({host for _, host in columns}))
    return {
        (run, host): tuple(tags)
        for part in in_parts(list({run for run, _ in columns}))
        for run, host, tags in connection.execute(query.where(v.run_id.in_(part)))
    }


def _as_attempt(
    row: sa.Row[Any], run: Run, probe: Probe | None, tags: tuple[str, ...], *, is_detail: bool
) -> Attempt:
    result = Result(
        Verdict(row.verdict),
        row.reason,
        row.cause and Cause(row.cause),
        row.remedy,
        tuple(Reading(*reading) for reading in row.readings),
        tuple(row.notes),
        tuple(Failure(text, fault and Fault(fault)) for text, fault in row.failures or ()),
        row.unfinished and Verdict(row.unfinished),
    )
    # With no probe to date it, a measurement is as old as it can be.
    at = probe.at if probe else run.started_at if result.verdict.measured else row.finished_at
    return Attempt(
        row.id,
        run.id,
        row.verifier,
        row.host,
        row.digest,
        result,
        at or run.started_at,
        probe,
        tags,
        row.written_off == WriteOff.ELSEWHERE
        or (result.verdict is Verdict.UNREACHABLE and bool(row.journal)),
        row.finished_at,
        row.seconds,
        row.exit_status,
        row.suite,
        row.parent,
        row.imported,
        row.artifacts or _NONE_CHECKED,
        is_detail,
    )


def as_probe(row: sa.Row[Any]) -> Probe:
    return Probe(
        row.id,
        row.host,
        row.at,
        row.facts,
        tuple(row.warnings),
        tuple(row.promises or ()),
        tuple(row.tags or ()),
    )


def as_run(row: sa.Row[Any]) -> Run:
    return Run(
        row.id, RunKind(row.kind), row.subject, row.started_at, row.finished_at, as_artifacts(row.artifacts)
    )


def as_artifacts(stored: object) -> tuple[Artifact, ...]:
    return msgspec.convert(stored or (), tuple[Artifact, ...])


def as_output(row: sa.Row[Any]) -> Output:
    files = msgspec.msgpack.decode(row.files, type=tuple[Collected, ...]) if row.files else ()
    return Output(row.stdout, row.stderr, files)


def as_verifier(row: sa.Row[Any]) -> Verifier:
    return Verifier(
        row.name, row.claim, row.protocol, msgspec.json.decode(row.program, type=Program), row.digest
    )
