"""The failures and losses in a diff that a waiver covers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from verifleet.changes.diff import Change, Diff, Kind
from verifleet.policy.cover import waived_cells
from verifleet.policy.waivers import Waiver
from verifleet.results.matrix import Matrix
from verifleet.results.observation import CellKey
from verifleet.store import Store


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

    def waiver_for(change: Change) -> Waiver | None:
        old, new = change.before, change.after or change.suite
        if new is None:
            return None
        if old is None or change.kind is not Kind.LOST:
            return waived_in(new.run.id).get(change.key)
        # A case that vanished has its suite's symptom, and a silent host has the facts that it last had.
        lost = replace(
            old.attempt, tags=new.attempt.tags, probe=new.probe or old.probe, digest=new.attempt.digest
        )
        reason = new.attempt.result.reason or ""
        return next((w for w in in_force if w.is_about(lost) and (w.symptom or "") in reason), None)

    marked = (replace(c, waiver=str(waiver)) if (waiver := waiver_for(c)) else c for c in diff.changes)
    return replace(diff, changes=tuple(marked))
