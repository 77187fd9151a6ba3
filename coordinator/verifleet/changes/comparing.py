"""The diffs that commands and pages ask for."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from verifleet.changes import baselines
from verifleet.changes.baselines import ASIDE, known_cases, last
from verifleet.changes.diff import (
    Change,
    Diff,
    Kind,
    Side,
    best_evidence,
    compare,
    failing_otherwise,
    in_order,
    minding_doubts,
    one_per_cell,
)
from verifleet.errors import UsageError, suggestion
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey, Observation
from verifleet.results.records import Run, RunKind
from verifleet.results.subjects import canonical
from verifleet.store import Store
from verifleet.store.observations import History
from verifleet_agent.contract.verdicts import MEASURED, Verdict


def between_runs(store: Store, before: int, after: int) -> Diff:
    old, new = store.results.run(before), store.results.run(after)
    history = store.history
    hosts = sorted({*history.hosts_of_run(old.id), *history.hosts_of_run(new.id)})
    both = old.id, new.id
    _, seen = history.to_compare(both, hosts, leaving_out=set(Verdict) - {Verdict.FAIL}, of=both)
    return _between(old, new, *(one_per_cell(o for o in seen if o.run.id == run) for run in both))


def between_subjects(store: Store, before: str, after: str) -> Diff:
    before, after = canonical(before), canonical(after)
    artifacts = store.subjects.artifacts(before), store.subjects.artifacts(after)
    old = best_evidence(_of_subject(store.history, before), artifacts[0])
    seen = _of_subject(store.history, after)
    new = minding_doubts(best_evidence(seen, artifacts[1]), seen)
    return replace(_between(before, after, old, new), artifacts=artifacts)


def _of_subject(history: History, subject: str) -> list[Observation]:
    if not (seen := history.of_subject(subject)):
        hint = suggestion(subject, history.subjects(), "Make one with `verifleet run --subject`.")
        raise UsageError(f"No run has the subject {subject!r}", hint)
    return seen


def _between(before: Run | str, after: Run | str, old: Side, new: Side) -> Diff:
    return Diff(before, after, compare(old, new), failing_otherwise=failing_otherwise(old, new))


def of_matrix(store: Store, matrix: Matrix) -> Diff:
    """A run against each cell's last measured result."""
    run, changes, mended = matrix.run, list[Change](), list[CellKey]()
    otherwise = list[Change]()
    for now, baseline in baselines.of_matrix(store.history.about(matrix), matrix):
        found = compare({**baseline.unmeasured, **baseline.measured}, now)
        otherwise += failing_otherwise(baseline.measured, now)
        changes += (
            c.as_standing() if c.kind is Kind.LOST and baseline.was_lost(c.key, run) else c for c in found
        )
        mended += (key for key in now.keys() - {c.key for c in found} if baseline.was_lost(key, run))
    return Diff(None, run, in_order(changes), tuple(sorted(mended)), failing_otherwise=tuple(otherwise))


def of_latest(store: Store, verifiers: Iterable[str], hosts: Collection[str]) -> Diff:
    """The latest run's diff, with the losses as they stand now.

    A run of a few cells hides no loss in the others, as long as their host is among `hosts` and their
    verifier is among `verifiers`, in the last nightly or in the run before.
    """
    history, run = store.history, _latest_run(store)
    matrix = store.results.matrix(run.id)
    diff = of_matrix(store, matrix)
    changes = {change.key: change for change in diff.changes}
    if run.kind != RunKind.NIGHTLY:
        names = {*verifiers, *(change.verifier for change in diff.changes if change.kind is Kind.REMOVED)}
        changes |= {
            loss.key: loss for loss in _losses(history, _left_out(history, matrix, names, hosts), run)
        }
    if history.latest_run() != run:  # a `where --run` since then may have measured a lost cell again
        lost = [key for key, change in changes.items() if change.kind is Kind.LOST]
        for key, since in last(history, lost, MEASURED, None).items():
            if since.run.id > run.id:
                old = changes.pop(key).before
                changes |= {change.key: change for change in compare({key: old} if old else {}, {key: since})}
    return replace(diff, changes=in_order(changes.values()))


def _latest_run(store: Store) -> Run:
    """One that is still going has cells with no answer yet, which are no losses."""
    history = store.history
    if run := history.latest_run(but=ASIDE) or history.latest_run():
        return run
    unfinished = store.results.run()
    raise UsageError(f"Run {unfinished.id} has not finished", "Wait for it, or `verifleet resume` it.")


def _left_out(history: History, matrix: Matrix, verifiers: set[str], hosts: Collection[str]) -> set[CellKey]:
    """The cells of those verifiers and of the last nightly's that the run did not have, with their cases."""
    last_night = history.latest_run(kind=RunKind.NIGHTLY)
    nightly = {verifier.name for verifier in history.verifiers_of(last_night.id)} if last_night else set()
    cells = {(name, host) for name in verifiers | nightly for host in hosts}
    cells -= {(cell.verifier, cell.host) for cell in matrix.cells}
    return cells | known_cases(history, cells)


def _losses(history: History, cells: set[CellKey], up_to: Run) -> list[Change]:
    """Among the cells, those that were once measured and whose newest result is no measurement."""
    newest = last(history, cells, Verdict, up_to)

    def vanished(case: Observation) -> bool:
        suite = newest.get((case.attempt.suite or "", case.attempt.host))
        return suite is not None and suite.run.id > case.run.id

    now = {key: o for key, o in newest.items() if not vanished(o)}
    unmeasured = {key for key in newest if key not in now or not now[key].verdict.measured}
    changes = compare(last(history, unmeasured, MEASURED, up_to), now)
    return [change.as_standing() for change in changes if change.kind is Kind.LOST]
