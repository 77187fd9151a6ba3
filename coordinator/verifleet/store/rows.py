"""Between table rows and records."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from verifleet.catalogue.verifier import Verifier
from verifleet.results.records import Output, Probe, Run, RunKind
from verifleet.results.result import Failure, Result
from verifleet.store.tables import attempts, probes, verifiers
from verifleet_agent.contract.messages import Artifact, Collected, Program

AT_ONCE = 5000

T = TypeVar("T")


def in_parts(items: Sequence[T]) -> list[Sequence[T]]:
    """Both databases limit a statement's parameters."""
    return [items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE)]


def result_columns(result: Result) -> dict[str, Any]:
    return {
        "verdict": result.verdict.value,
        "cause": result.cause and result.cause.value,
        "reason": result.reason,
        "remedy": result.remedy,
        "readings": [[reading.name, reading.value, reading.unit] for reading in result.readings],
        "notes": result.notes,
        "failures": [_failure_column(failure) for failure in result.failures] or None,
        "unfinished": result.unfinished and result.unfinished.value,
    }


def _failure_column(failure: Failure) -> list[str | None]:
    return [failure.text, failure.fault, "own"] if failure.own else [failure.text, failure.fault]


def verifier_columns(verifier: Verifier) -> dict[str, Any]:
    described = {key: getattr(verifier, key) for key in ("name", "digest", "claim", "protocol")}
    return {**described, "program": msgspec.json.encode(verifier.program)}


def output_columns(output: Output) -> dict[str, Any]:
    files = msgspec.msgpack.encode(output.files) if output.files else None
    return {"stdout": output.stdout, "stderr": output.stderr, "files": files}


def fetch(connection: sa.Connection, table: sa.Table, ids: Iterable[int | None]) -> list[sa.Row[Any]]:
    parts = in_parts(list(set(filter(None, ids))))
    return [row for part in parts for row in connection.execute(table.select().where(table.c.id.in_(part)))]


def probes_by_id(
    connection: sa.Connection, ids: Iterable[int | None], known: dict[int, Probe]
) -> list[Probe]:
    """In the order given. Only those that are not `known` are read, and it gains them."""
    wanted = list(filter(None, ids))
    for row in fetch(connection, probes, (id for id in wanted if id not in known)):
        known[row.id] = as_probe(row)
    return [known[id] for id in wanted if id in known]


def verifiers_of(connection: sa.Connection, run: int, **column: str) -> list[Verifier]:
    """Each version that the run has an attempt at, by name."""
    query = verifiers.select().where(used_in(run, **column)).order_by(verifiers.c.name)
    return [as_verifier(row) for row in connection.execute(query)]


def used_in(run: int, **column: str) -> sa.ColumnElement[bool]:
    used = sa.select(attempts.c.verifier, attempts.c.digest).filter_by(run_id=run, **column).distinct()
    return sa.tuple_(verifiers.c.name, verifiers.c.digest).in_(used)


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
