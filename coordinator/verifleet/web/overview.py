"""The first screen: what failed, what changed, and what nobody can measure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from verifleet.changes.diff import Change, Diff, Kind
from verifleet.reports import words
from verifleet.results.defects import Defect
from verifleet.results.drift import Difference
from verifleet.results.matrix import Cell, Matrix, Row
from verifleet.results.observation import CellKey
from verifleet.results.records import PLANNED
from verifleet.results.status import Status
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Verdict

T = TypeVar("T", Cell, Change)

_UNNAMED_AREA = "other"
_NEWS = (Kind.REGRESSED, Kind.LOST, Kind.FIXED, Kind.GAINED)


@dataclass(frozen=True)
class Group:
    """Cells that share a verifier or a host, and have the same news."""

    label: Verdict | Kind
    verifier: str
    host: str
    cells: tuple[CellKey, ...]
    imported: bool
    reason: str | None = None  # of the first cell
    differences: tuple[Difference, ...] = ()  # those that all the cells have
    standing: bool = False
    waived: bool = False
    known_defect: Defect | None = None
    faults: tuple[Fault, ...] = ()


class Overview:
    def __init__(self, matrix: Matrix, diff: Diff, waived: Collection[CellKey] = ()) -> None:
        self.waived = waived
        self._matrix = matrix
        self._cells = matrix.cells
        self._diff = diff
        self.counts = matrix.counts
        self.imported = sum(cell.shown.imported for cell in self._cells)
        # Until the run ends, a cell with no answer is neither a loss nor proof that nobody can measure it.
        unanswered = [cell for cell in self._cells if cell.verdict is Verdict.UNREACHABLE]
        self.is_going = not matrix.run.finished_at or any(cell.awaits_a_retry for cell in unanswered)
        self.waiting = _waiting(unanswered) if self.is_going else {}

    def state(self, cell: Cell) -> str:
        """Its verdict, or that it is queued or running."""
        return (self.waiting and self.waiting.get(_key(cell))) or cell.verdict

    def marks(self, cell: Cell) -> str:
        """How it is drawn, as the names of styles."""
        shown = cell.shown
        key = shown.verifier, shown.host
        state = self.waiting.get(key, Verdict.UNREACHABLE)
        return (
            (shown.result.verdict.value if state is Verdict.UNREACHABLE else f"WAITING {state}")
            + " imported" * shown.imported
            + " doubted" * bool(cell.doubt and shown.verdict not in (Verdict.ERROR, Verdict.UNREACHABLE))
            + " known" * (key in self.known)
            + " fault" * bool(shown.result.failures and shown.result.faults)
            + " waived" * (key in self.waived)
            + " changed" * (key in self.changed)
        )

    @cached_property
    def known(self) -> dict[CellKey, Defect]:
        """The cells that failed just as a known kernel defect makes them."""
        failed = (cell for cell in self._cells if cell.verdict is Verdict.FAIL)
        return {_key(cell): defect for cell in failed if (defect := cell.known_defect)}

    @cached_property
    def faulted(self) -> list[Cell]:
        """Those under which the kernel itself complained."""
        return [cell for cell in self._cells if cell.verdict is Verdict.FAIL and cell.result.faults]

    @cached_property
    def last_answer(self) -> datetime | None:
        answered = (a for cell in self._cells for a in cell.attempts if a.verdict is not Verdict.UNREACHABLE)
        return max((attempt.finished_at for attempt in answered if attempt.finished_at), default=None)

    @cached_property
    def with_news(self) -> set[str]:
        """The rows in which something failed, broke or changed."""
        bad = {cell.verifier for cell in self._cells if cell.verdict in (Verdict.FAIL, Verdict.ERROR)}
        return bad | {verifier for verifier, _ in self.changed}

    @property
    def headline(self) -> str:
        if failed := {c.shown.suite or c.verifier for c in self._cells if c.verdict is Verdict.FAIL}:
            hosts = {cell.host for cell in self._cells if cell.verdict is Verdict.FAIL}
            are_known = ", all from known kernel defects" * (len(self.known) == self.counts[Verdict.FAIL])
            some, where = words.count(len(failed), "verifier"), words.count(len(hosts), "host")
            return f"{some} failed on {where}{are_known}"
        if self.waiting:
            return "No failure so far"
        if self._matrix.status is Status.GOOD:
            return "Every verifier was measured, and none failed"
        return "Not proven"

    @property
    def measured(self) -> int:
        return self.counts[Verdict.PASS] + self.counts[Verdict.FAIL]

    @cached_property
    def areas(self) -> dict[str, list[Row]]:
        """A verifier's area is its name up to the first dot. Those with a FAIL come first."""
        areas = defaultdict(list)
        for row in self._matrix.rows:
            area, dot, _ = (row.suite or row.verifier).partition(".")
            areas[area if dot and area else _UNNAMED_AREA].append(row)

        def place(area: str) -> tuple[bool, bool]:
            failed = any(cell.verdict is Verdict.FAIL for row in areas[area] for cell in row.cells.values())
            return not failed, area == _UNNAMED_AREA

        return {area: areas[area] for area in sorted(areas, key=place)}

    @cached_property
    def rows(self) -> list[Row]:
        """In the order of the page."""
        return [row for rows in self.areas.values() for row in rows]

    @property
    def problems(self) -> list[Group]:
        """The kernel's own faults come first, and what is known or waived comes last."""
        groups: list[Group] = []
        for verdict in (Verdict.FAIL, Verdict.ERROR, Verdict.UNREACHABLE):
            cells = [c for c in self._cells if c.verdict is verdict and self.state(c) is verdict]
            for is_known in (False, True):
                some = [cell for cell in cells if (_key(cell) in self.known) is is_known]
                groups += (
                    self._group(*found) for found in _grouped(some, by_host=verdict is not Verdict.FAIL)
                )
        return sorted(groups, key=lambda group: (group.waived, bool(group.known_defect), not group.faults))

    def _group(self, verifier: str, host: str, alike: list[Cell]) -> Group:
        keys = tuple(map(_key, alike))
        first = min(alike, key=lambda cell: not cell.result.faults)
        return Group(
            first.verdict,
            verifier,
            host,
            keys,
            imported=any(cell.shown.imported for cell in alike),
            reason=first.result.reason,
            waived=all(key in self.waived for key in keys),
            known_defect=self.known.get(keys[0]),
            faults=tuple({f.fault: None for cell in alike for f in cell.result.faults if f.fault}),
        )

    @cached_property
    def changed(self) -> dict[CellKey, Change]:
        """Cells that were only added or left out are no news."""
        return {
            change.key: change
            for change in self._diff.changes
            if change.kind in _NEWS and (change.suite or change).key not in self.waiting
        }

    @property
    def changes(self) -> list[Group]:
        groups = []
        for kind in _NEWS:
            for standing in (False, True):
                found = [c for c in self.changed.values() if c.kind is kind and c.standing is standing]
                for verifier, host, alike in _grouped(found, by_host=True):
                    shared = tuple(d for d in alike[0].differences if all(d in c.differences for c in alike))
                    imported = any(c.after.attempt.imported for c in alike if c.after)
                    keys = tuple(map(_key, alike))
                    groups.append(Group(kind, verifier, host, keys, imported, None, shared, standing))
        return groups

    @property
    def reshaped(self) -> Counter[str]:
        """Cells added, removed, or measured again after a loss."""
        kinds = Counter(change.kind.value for change in self._diff.changes if change.kind not in _NEWS)
        return kinds + Counter(mended=len(self._diff.mended))

    @property
    def is_first(self) -> bool:
        return self.reshaped[Kind.ADDED] == len(self._cells)

    def measured_by(self, hosts: int) -> list[Row]:
        """The rows that just so many hosts measured, once all have answered."""
        unfinished = {verifier for verifier, _ in self.waiting}
        rows = (row for row in self._matrix.rows if not row.is_detail)
        return [r for r in rows if len(r.measured_on) == hosts and r.verifier not in unfinished]


def _waiting(unanswered: Iterable[Cell]) -> dict[CellKey, str]:
    """A host is sent many jobs at once, and works through them in order. One that was given up stays so."""
    states: dict[CellKey, str] = {}
    busy = set()
    for attempt in sorted((cell.shown for cell in unanswered), key=lambda attempt: attempt.id):
        key = attempt.verifier, attempt.host
        if attempt.result.reason != PLANNED.reason:
            states[key] = Verdict.UNREACHABLE
        elif attempt.unanswered and attempt.host not in busy:
            states[key] = "running"
            busy.add(attempt.host)
        else:
            states[key] = "queued"
    return states


def _key(item: Cell | Change) -> CellKey:
    return item.verifier, item.host


def _grouped(items: Sequence[T], *, by_host: bool) -> list[tuple[str, str, list[T]]]:
    """By verifier, or if `by_host` allows it and that makes fewer groups, by host."""
    verifiers, hosts = _by(items, lambda item: item.verifier), _by(items, lambda item: item.host)
    if by_host and len(hosts) < len(verifiers):
        return [("", host, alike) for host, alike in hosts.items()]
    return [(verifier, "", alike) for verifier, alike in verifiers.items()]


def _by(items: Iterable[T], name: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[name(item)].append(item)
    return groups
