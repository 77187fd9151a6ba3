"""One night, from the lock to the webhook."""

import fcntl
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from verifleet.blobs.artifacts import Given
from verifleet.changes import comparing, waiving
from verifleet.errors import UsageError
from verifleet.nightly import bisecting
from verifleet.nightly.findings import Findings, Steadiness
from verifleet.nightly.folder import Reports, write_reports
from verifleet.nightly.report import summary_document
from verifleet.nightly.settings import Settings
from verifleet.nightly.webhook import Outbox
from verifleet.policy.cover import waived_cells
from verifleet.results.progress import Progress
from verifleet.results.records import RunKind
from verifleet.runs import dispatch
from verifleet.store import Store
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True)
class Night:
    findings: Findings
    reports: Reports
    pruned: int
    posted: int
    unsent: int
    webhook_problem: str | None


@contextmanager
def alone(folder: Path) -> Iterator[None]:
    """The kernel holds the lock, so a nightly that was killed leaves none behind."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context((folder / ".lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"Another nightly is running, with its reports in {folder}", "Let it finish."
            ) from None
        except OSError as error:
            raise UsageError(
                f"Cannot write reports to {folder}: {error.strerror}", "Set reports under [nightly]."
            ) from None
        yield


def run(
    store: Store, settings: Settings, subject: str | None, progress: Progress, artifacts: Sequence[Given] = ()
) -> Night:
    """The run is labelled a nightly only once its summary is in the outbox.

    If it dies before that, the next night is compared with the last whole one, and reports this one's news.
    """
    nights, outbox = store.nights, Outbox(settings.reports / ".unsent")
    run_id = dispatch.run(
        store, settings.verifiers, settings.targets, subject=subject, artifacts=artifacts, progress=progress
    )
    findings = _findings(store, settings, run_id)
    for _ in range(settings.repeats):
        if not _repeat(store, settings, findings):
            break
        del findings  # two large nights may not fit in memory
        findings = _findings(store, settings, run_id)
    started = findings.matrix.run.started_at
    if settings.webhook and findings.has_news:
        outbox.add(
            f"{started:%Y%m%dT%H%M%S.%f}", summary_document(findings, text_only=settings.webhook_is_chat)
        )
    reported = (attempt.verdict for cell in findings.matrix.cells for attempt in cell.attempts)
    nights.label_as_nightly(run_id, sum(verdict is Verdict.FAIL for verdict in reported))
    queued = len(outbox.waiting())
    try:
        reports = write_reports(store, findings, settings)
        pruned = nights.prune_outputs(started - settings.keep_output) if settings.keep_output else 0
    finally:
        problem = outbox.send(settings.webhook) if settings.webhook else None
    unsent = len(outbox.waiting())
    return Night(findings, reports, pruned, queued - unsent, unsent, problem)


def _findings(store: Store, settings: Settings, run_id: int) -> Findings:
    now, last_night = datetime.now(UTC), store.history.latest_run(kind=RunKind.NIGHTLY, before=run_id)
    broken_before = set(
        store.results.matrix(last_night.id, cases=False).broken_promises if last_night else ()
    )
    matrix = store.outcome_of(run_id)
    matrix = replace(matrix, run=replace(matrix.run, kind=RunKind.NIGHTLY))
    diff = waiving.waive(store, comparing.of_matrix(store, matrix), settings.waivers, now, matrix)
    waived = waived_cells(matrix, settings.waivers, now)
    waived_before = waived_cells(matrix, settings.waivers, last_night.started_at) if last_night else {}
    return Findings(
        matrix,
        diff,
        waived,
        tuple(waiver for waiver in settings.waivers if waiver.expired(now)),
        broken_before != set(matrix.broken_promises),
        bisecting.commands(diff, settings),
        tuple(key for key in waived_before if key not in waived),
    )


def _repeat(store: Store, settings: Settings, findings: Findings) -> bool:
    """One more attempt at each new failure that has not passed since. A case is repeated with its suite."""
    again: dict[str, set[str]] = {}
    for cell in findings.new_failures:
        if Steadiness.of(cell) is not Steadiness.FLAKY:
            again.setdefault(cell.host, set()).add(cell.shown.suite or cell.verifier)
    run_id = findings.matrix.run.id
    for host, names in again.items():
        store.delivery.add_attempts(run_id, host, [v for v in settings.verifiers if v.name in names])
    if again:
        dispatch.carry_out(
            store, run_id, {t.host.name: t.host for t in settings.targets if t.host.name in again}
        )
    return bool(again)
