"""The failures and losses in a diff that a waiver covers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from msgspec import structs

from verifleet.changes.diff import Change, Diff, Kind, in_order
from verifleet.policy.cover import waived_cells
from verifleet.policy.waivers import Waiver
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey, Observation
from verifleet.store import Store
from verifleet_agent.contract.verdicts import Verdict


def waive(
    store: Store, diff: Diff, waivers: Sequence[Waiver], now: datetime, at_hand: Matrix | None = None
) -> Diff:
    in_force = [waiver for waiver in waivers if not waiver.expired(now)]
    if not in_force:
        return diff

    @cache
    def waived_in(run: int) -> dict[CellKey, Waiver]:
        matrix = at_hand if at_hand and at_hand.run.id == run else store.results.matrix(run)
        return waived_cells(matrix, in_force, now)

    failed_in = _runs_with_a_fail(store, diff.after) if isinstance(diff.after, str) else {}

    def of_failure(seen: Observation) -> Waiver | None:
        """For a subject, a FAIL in any of its runs stands."""
        if all(seen.key in waived_in(run) for run in failed_in.get(seen.key, ())):
            return waived_in(seen.run.id).get(seen.key)
        return None

    def waiver_for(change: Change) -> Waiver | None:
        old, new = change.before, change.after or change.suite
        if new is None:
            return None
        if old and change.kind is Kind.LOST:
            fails_still = change.after and change.after.verdict is Verdict.FAIL
            if fails_still and old.key in waived_in(old.run.id) and not of_failure(new):
                return None  # or a new failure with a waived crash would be better than that failure alone
            return _of_loss(in_force, old, new)
        was_whole = old and old.attempt.result.apart_from_failures is Verdict.PASS
        if old and was_whole and new.attempt.result.unfinished and not _of_loss(in_force, old, new):
            return None  # or a waived failure before a crash would be better than the crash alone
        return of_failure(new) if change.after else None

    def is_uncovered(change: Change) -> bool:
        old = change.before
        if not old or not any(waiver.is_about(old.attempt) for waiver in in_force) or waiver_for(change):
            return False
        return old.key in waived_in(old.run.id)

    marked = (c.waived(str(waiver)) if (waiver := waiver_for(c)) else c for c in diff.changes)
    uncovered = list(filter(is_uncovered, diff.failing_otherwise))
    return replace(diff, changes=in_order([*marked, *uncovered]) if uncovered else tuple(marked))


def _of_loss(waivers: Sequence[Waiver], old: Observation, new: Observation) -> Waiver | None:
    """Its symptom must be in why the measurement ended, and not in a failure that came before that."""
    # A case that vanished has its suite's symptom, and a silent host has the facts that it last had.
    lost = structs.replace(
        old.attempt, tags=new.attempt.tags, probe=new.probe or old.probe, digest=new.attempt.digest
    )
    result = new.attempt.result
    failures = result.failures if new.key == old.key else ()

    def is_why_it_ended(symptom: str) -> bool:
        return symptom in (result.reason or "") and not any(symptom in failure.text for failure in failures)

    about = (waiver for waiver in waivers if waiver.is_about(lost))
    return next((waiver for waiver in about if not waiver.symptom or is_why_it_ended(waiver.symptom)), None)


def _runs_with_a_fail(store: Store, subject: str) -> dict[CellKey, set[int]]:
    runs = defaultdict(set)
    for seen in store.history.of_subject(subject, verifiers=()):
        runs[seen.key].add(seen.run.id)
    return runs
