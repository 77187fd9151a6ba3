"""Writing answers into their attempts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

import sqlalchemy as sa

from verifleet.results.records import Output, RunKind, WriteOff
from verifleet.results.result import Judgement
from verifleet.store import rows
from verifleet.store.tables import attempts, outputs, probes, runs
from verifleet_agent.contract.verdicts import Verdict

_SILENCE = Output()
_a = attempts.c
# Built once: a guest's answers come one at a time, and building a statement costs more than running it.
_LOCK = (
    sa.select(_a.id, _a.run_id, _a.host, _a.verifier, _a.digest, _a.imported, _a.probe_id, _a.finished_at)
    .add_columns(_a.verdict, _a.written_off, _a.failures, _a.seconds)
    .where(_a.id.in_(sa.bindparam("ids")))
    .order_by(_a.id)
    .with_for_update()
)
_PROBES = sa.select(probes.c.id, probes.c.run_id, probes.c.host).where(
    probes.c.run_id.in_(sa.bindparam("runs")), probes.c.host.in_(sa.bindparam("hosts"))
)
_UPDATE = attempts.update().where(_a.id == sa.bindparam("attempt"))
# A night that gains a failure after its report is a night no longer, so that the next one reports it.
_IS_A_NIGHT = (runs.c.kind == RunKind.NIGHTLY) & runs.c.finished_at.is_not(None)
_LAST_NIGHT = sa.select(sa.func.max(runs.c.id)).where(_IS_A_NIGHT).correlate(None).scalar_subquery()
_UNREPORTED = (
    runs.update()
    .where(runs.c.id.in_(sa.bindparam("runs")), runs.c.id == _LAST_NIGHT)
    .values(kind=RunKind.RUN)
)


@dataclass(frozen=True, slots=True)
class Answer:
    attempt: int
    judgement: Judgement
    output: Output = _SILENCE
    probe: int | None = None
    seconds: float | None = None
    exit_status: int | None = None
    written_off: WriteOff | None = None
    artifacts: Mapping[str, str] = field(default_factory=dict)


def settle(connection: sa.Connection, answers: dict[int, Answer]) -> None:
    """`answers` are by attempt. Every writer locks attempts in the order of their ids, so none deadlock."""
    locked = connection.execute(_LOCK, {"ids": list(answers)})
    taking = [row for row in locked if _gives_way(row, answers[row.id])]
    if not taking:
        return
    whose = {"runs": list({row.run_id for row in taking}), "hosts": list({row.host for row in taking})}
    known = set(map(tuple, connection.execute(_PROBES, whose)))
    settled, cases, printed = [], [], []
    now = datetime.now(UTC)
    for row in taking:
        answer = answers[row.id]
        # A host can name only a probe of its own. If it names none, the one that it was sent under stays.
        probe = answer.probe if (answer.probe, row.run_id, row.host) in known else row.probe_id
        when = {"probe_id": probe, "finished_at": now, "artifacts": answer.artifacts or None}
        how = {
            "seconds": answer.seconds,
            "exit_status": answer.exit_status,
            "written_off": answer.written_off,
        }
        settled.append({"attempt": row.id, **rows.result_columns(answer.judgement.result), **when, **how})
        if answer.judgement.cases:
            cases.append(_cases(row, answer.judgement, when))
        if answer.output != _SILENCE:
            printed.append({"attempt_id": row.id, **rows.output_columns(answer.output)})
    if late := [row.id for row in taking if row.finished_at]:
        connection.execute(outputs.delete().where(outputs.c.attempt_id.in_(late)))
    for statement, values in (
        (_UPDATE, iter(settled)),
        (attempts.insert(), chain.from_iterable(cases)),
        (outputs.insert(), iter(printed)),
    ):
        while part := list(islice(values, rows.AT_ONCE)):
            connection.execute(statement, part)
    if failed := {row.run_id for row in taking if answers[row.id].judgement.has_failures}:
        connection.execute(_UNREPORTED, {"runs": list(failed)})


def _cases(suite: sa.Row[Any], judgement: Judgement, when: dict[str, Any]) -> Iterator[dict[str, Any]]:
    shared = {"run_id": suite.run_id, "host": suite.host, "digest": suite.digest, "imported": suite.imported}
    shared.update(when, suite=suite.verifier, parent=suite.id)
    for case, result in judgement.cases:
        yield {**rows.result_columns(result), **shared, "verifier": f"{shared['suite']}/{case}"}


def _gives_way(stored: sa.Row[Any], answer: Answer) -> bool:
    """The first answer stands, unless it only presumed an ERROR and this one knows better."""
    if stored.verdict == Verdict.UNREACHABLE:
        return True
    if answer.written_off:
        return bool(stored.written_off == WriteOff.ELSEWHERE)
    if stored.failures:
        return False
    nobody_saw_it_end = stored.verdict == Verdict.ERROR and stored.seconds is None
    return bool(stored.written_off) or (nobody_saw_it_end and answer.seconds is not None)
