"""What changed between two sets of results. Losing the ability to measure counts as a regression."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter

from msgspec import Struct, structs

from verifleet.results import defects, evidence
from verifleet.results.drift import Difference, differences
from verifleet.results.observation import CellKey, Observation
from verifleet.results.records import Attempt, Run
from verifleet.results.status import Status
from verifleet_agent.contract.messages import Artifact
from verifleet_agent.contract.verdicts import Verdict

Side = Mapping[CellKey, Observation]


class Kind(StrEnum):
    REGRESSED = "regressed"
    LOST = "lost"
    FIXED = "fixed"
    GAINED = "gained"
    ADDED = "added"
    REMOVED = "removed"


_KINDS = list(Kind)


class Change(Struct, frozen=True, gc=False):
    """Smaller than a dataclass, as a first night has one for every cell."""

    kind: Kind
    before: Observation | None
    after: Observation | None  # None for a cell that was removed, or a case that vanished
    differences: tuple[Difference, ...] = ()
    suite: Observation | None = None  # for a case that vanished, the attempt that did not report it
    standing: bool = False  # a loss that an earlier diff has shown
    waiver: str | None = None  # why it is put up with

    @property
    def key(self) -> CellKey:
        seen = self.after or self.before
        assert seen
        return seen.key

    @property
    def verifier(self) -> str:
        return self.key[0]

    @property
    def host(self) -> str:
        return self.key[1]

    @property
    def alarming(self) -> bool:
        return self.kind in (Kind.REGRESSED, Kind.LOST) and self.waiver is None

    def as_standing(self) -> "Change":
        return structs.replace(self, standing=True)

    def waived(self, why: str) -> "Change":
        return structs.replace(self, waiver=why)


@dataclass(frozen=True)
class Diff:
    before: Run | str | None  # a run, a subject, or None for each cell's last measured result
    after: Run | str
    changes: tuple[Change, ...]
    mended: tuple[CellKey, ...] = ()  # lost last time, and now back at their old verdict
    artifacts: tuple[Sequence[Artifact], Sequence[Artifact]] = ((), ())  # of two subjects
    # FAIL on both sides, but not alike. Such a cell has regressed only if a waiver has ceased to cover it.
    failing_otherwise: tuple[Change, ...] = ()

    @property
    def status(self) -> Status:
        return Status.FAILED if any(change.alarming for change in self.changes) else Status.GOOD


def compare(before: Side, after: Side) -> tuple[Change, ...]:
    """Worst first."""
    known = {_line_failure(old.attempt) for old in before.values() if old.attempt.is_detail}
    return in_order(change for change in _changes(before, after) if _is_news(change, known))


def failing_otherwise(before: Side, after: Side) -> tuple[Change, ...]:
    pairs = ((before.get(key), new) for key, new in after.items() if new.verdict is Verdict.FAIL)
    return tuple(
        Change(Kind.REGRESSED, old, new, differences(old, new))
        for old, new in pairs
        if old
        and old.verdict is Verdict.FAIL
        and old.attempt.result.failures != new.attempt.result.failures
        and not _kind(old.attempt, new.attempt)
    )


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    ordered = list(changes)
    for key in (attrgetter("host"), attrgetter("verifier"), lambda change: _KINDS.index(change.kind)):
        ordered.sort(key=key)  # one by one, since a tuple for each would double a first night's memory
    return tuple(ordered)


def one_per_cell(observations: Iterable[Observation]) -> dict[CellKey, Observation]:
    """The attempt that a matrix would show for each cell."""
    cells: dict[CellKey, Observation] = {}
    for seen in observations:
        rival = cells.setdefault(seen.key, seen)
        if rival is not seen and evidence.shown((rival.attempt, seen.attempt)) is seen.attempt:
            cells[seen.key] = seen
    return cells


def best_evidence(
    observations: Iterable[Observation], artifacts: Sequence[Artifact] = ()
) -> dict[CellKey, Observation]:
    """For one subject over many runs: what was measured of it. A FAIL stands, whatever its digest."""
    seen = [o for o in observations if o.verdict is not Verdict.PASS or o.attempt.is_about(artifacts)]
    measured = {o.key for o in seen if o.verdict.measured}
    return one_per_cell(o for o in seen if o.verdict.measured or o.key not in measured)


def minding_doubts(best: Side, observations: Iterable[Observation]) -> dict[CellKey, Observation]:
    """A PASS that another attempt leaves in doubt gives way to that attempt."""
    tried: dict[CellKey, dict[int, Observation]] = defaultdict(dict)
    for seen in observations:
        if seen.key in best and best[seen.key].verdict is Verdict.PASS:
            tried[seen.key][seen.attempt.id] = seen
    doubts = {key: evidence.doubting([seen.attempt for seen in each.values()]) for key, each in tried.items()}
    return {**best, **{key: tried[key][attempt.id] for key, attempt in doubts.items() if attempt}}


def _changes(before: Side, after: Side) -> Iterator[Change]:
    for key, new in after.items():
        old = before.get(key)
        if old is None:
            yield Change(Kind.ADDED, None, new)
        elif kind := _kind(old.attempt, new.attempt):
            yield Change(kind, old, new, differences(old, new))
    for key in before.keys() - after.keys():
        old = before[key]
        suite = after.get((old.attempt.suite or "", old.attempt.host))
        if suite and old.verdict.measured:
            yield Change(Kind.LOST, old, None, differences(old, suite), suite)
        else:
            yield Change(Kind.REMOVED, old, None)


def _is_news(change: Change, known: set[object]) -> bool:
    """Of an LTP test's lines, only a failure that the test did not have before, on whatever line."""
    if change.after and change.after.attempt.is_detail:
        return change.after.verdict is Verdict.FAIL and _line_failure(change.after.attempt) not in known
    return bool(change.after or not (change.before and change.before.attempt.is_detail))


def _line_failure(line: Attempt) -> object:
    return line.suite, line.host, line.result.failures


def _kind(old: Attempt, new: Attempt) -> Kind | None:
    before, after = old.verdict, new.verdict
    if before is after is Verdict.FAIL:
        return _between_failures(old, new)
    if before is after:
        return None
    if after is Verdict.FAIL:
        return Kind.REGRESSED
    if evidence.is_sound(new):
        return Kind.FIXED if before is Verdict.FAIL else Kind.GAINED
    return Kind.LOST if before.measured else None


def _between_failures(old: Attempt, new: Attempt) -> Kind | None:
    """A new kind of kernel fault is news, and so is an early end, or any change from a known defect."""
    new_faults = {failure.fault for failure in new.result.faults} - {f.fault for f in old.result.faults}
    if new_faults or (defects.shown_by(old) and not defects.shown_by(new)):
        return Kind.REGRESSED
    return Kind.LOST if new.result.unfinished and not old.result.unfinished else None
