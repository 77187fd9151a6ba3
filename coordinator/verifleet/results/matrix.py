"""Verifiers against hosts, and what the whole amounts to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from verifleet.results import defects, evidence
from verifleet.results.drift import Difference, between_probes
from verifleet.results.evidence import Fulfilment, Role
from verifleet.results.records import PLANNED, Attempt, Probe, Run, Visit
from verifleet.results.result import Failure, Result
from verifleet.results.status import Status
from verifleet.results.text import shape
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Cell:
    attempts: tuple[Attempt, ...]  # oldest first
    shown: Attempt = field(init=False, repr=False, compare=False)
    verdict: Verdict = field(init=False, repr=False, compare=False)
    _roles: frozenset[Role] | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        shown = self.attempts[0] if len(self.attempts) == 1 else evidence.shown(self.attempts)
        object.__setattr__(self, "shown", shown)
        object.__setattr__(self, "verdict", shown.result.verdict)

    @property
    def roles(self) -> frozenset[Role]:
        if (roles := self._roles) is None:
            roles = _shared(frozenset(evidence.apart_from_failures(self.attempts)))
            object.__setattr__(self, "_roles", roles)
        return roles

    @property
    def doubt(self) -> Role | None:
        """Why it cannot be relied on, even if its failures are waived."""
        return _gravest_doubt(self.roles)

    @property
    def hides_a_doubt(self) -> bool:
        """Whether an attempt broke or went unanswered, though the cell's verdict does not say so."""
        if (doubt := self.doubt) is None or self.verdict in (Verdict.ERROR, Verdict.UNREACHABLE):
            return False
        return doubt in (Role.DOUBTS, Role.UNANSWERED)

    @property
    def awaits_a_retry(self) -> bool:
        """`resume --retry` adds attempts to a run that has finished."""
        return len(self.attempts) > 1 and self.result == PLANNED

    @property
    def known_defect(self) -> defects.Defect | None:
        """The one that accounts for every failure of every attempt."""
        shown = {defects.shown_by(attempt) for attempt in self.attempts if attempt.result.failures}
        return shown.pop() if len(shown) == 1 else None

    @property
    def other_failures(self) -> list[Failure]:
        """Those that only its other attempts had. One that differs just in its numbers is the same."""
        if len(self.attempts) == 1:
            return []
        shown = {shape(failure.text) for failure in self.result.failures}
        every = {shape(f.text): f for attempt in self.attempts for f in attempt.result.failures}
        return [failure for words, failure in every.items() if words not in shown]

    @property
    def is_sound(self) -> bool:
        """Whether it was measured to its end, and nothing since has put that in doubt."""
        return Fulfilment.of(self.roles).is_met

    @property
    def verifier(self) -> str:
        return self.attempts[0].verifier

    @property
    def host(self) -> str:
        return self.attempts[0].host

    @property
    def result(self) -> Result:
        return self.shown.result


@cache
def _shared(roles: frozenset[Role]) -> frozenset[Role]:
    """There may be a million cells, and there are few sets of roles."""
    return roles


@cache
def _gravest_doubt(roles: frozenset[Role]) -> Role | None:
    return min((role for role in roles if role.is_doubt), key=list(Role).index, default=None)


@dataclass(frozen=True, slots=True)
class Row:
    verifier: str
    claim: str
    cells: Mapping[str, Cell]  # by host, in the order of the columns

    @property
    def measured_on(self) -> list[str]:
        return [host for host, cell in self.cells.items() if cell.verdict.measured]

    @property
    def suite(self) -> str | None:
        """For a case, the verifier that reported it."""
        return next((cell.shown.suite for cell in self.cells.values()), None)

    @property
    def is_detail(self) -> bool:
        return all(cell.shown.is_detail for cell in self.cells.values())


@dataclass(frozen=True)
class Matrix:
    run: Run
    visits: tuple[Visit, ...]
    rows: tuple[Row, ...]

    @cached_property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells.values()]

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(cell.verdict for cell in self.cells)

    def column(self, host: str) -> Iterator[Cell]:
        return (row.cells[host] for row in self.rows if host in row.cells)

    @cached_property
    def unmeasured(self) -> list[str]:
        return [row.verifier for row in self.rows if not (row.measured_on or row.is_detail)]

    @cached_property
    def broken_promises(self) -> list[tuple[str, str]]:
        """Each host with a condition that it promised, and that did not hold when one of its cells ran."""
        probes: dict[str, dict[int, Probe]] = {visit.host: {} for visit in self.visits}
        for cell in self.cells:
            if probe := cell.shown.probe:
                probes[cell.host][probe.id] = probe
        broken = (
            (visit.host, promise)
            for visit in self.visits
            for probe in probes[visit.host].values() or filter(None, [visit.probe])
            for promise in probe.broken_promises
        )
        return list(dict.fromkeys(broken))

    @cached_property
    def hidden_doubts(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.hides_a_doubt]

    def facts_of(self, cell: Cell) -> Facts:
        """Those that it ran under, or if it never ran, those at the head of its column."""
        probe = cell.shown.probe or self._heads[cell.host]
        return probe.facts if probe else {}

    def changed_facts(self, cell: Cell) -> list[Difference]:
        """Where the facts that a cell ran under differ from those at the head of its column."""
        head, own = self._heads[cell.host], cell.shown.probe
        return between_probes(head, own) if head and own and head.id != own.id else []

    @cached_property
    def _heads(self) -> dict[str, Probe | None]:
        return {visit.host: visit.probe for visit in self.visits}

    @cached_property
    def in_doubt(self) -> bool:
        """Whether it would still prove too little if every failure were waived."""
        return (
            not self.rows
            or bool(self.unmeasured)  # even if an earlier attempt measured it, as no report shows that one
            or any(cell.verdict is Verdict.UNREACHABLE or cell.doubt for cell in self.cells)
            or not all(
                row.is_detail or any(cell.is_sound for cell in row.cells.values()) for row in self.rows
            )
            or bool(self.broken_promises)
        )

    @cached_property
    def status(self) -> Status:
        if self.counts[Verdict.FAIL]:
            return Status.FAILED
        return Status.NOT_PROVEN if self.in_doubt else Status.GOOD


def build(
    run: Run, visits: Iterable[Visit], attempts: Iterable[Attempt], claims: Mapping[str, str]
) -> Matrix:
    """`attempts` come oldest first. Rows are sorted by name, with a suite's cases below it as they came."""
    columns = tuple(visits)
    grid: dict[str, dict[str, Cell]] = defaultdict(dict)
    order: dict[str, tuple[str, bool]] = {}
    for attempt in attempts:
        cells = grid[attempt.verifier]
        earlier = cells[attempt.host].attempts if attempt.host in cells else ()
        cells[attempt.host] = Cell((*earlier, attempt))
        order[attempt.verifier] = (attempt.suite or attempt.verifier, attempt.suite is not None)

    def row(name: str) -> Row:
        cells = grid.pop(name)
        return Row(name, claims.get(name, ""), {v.host: cells[v.host] for v in columns if v.host in cells})

    rows = tuple(map(row, sorted(grid, key=order.__getitem__)))
    return Matrix(run, tuple(_headed(visit, rows) for visit in columns), rows)


def _headed(visit: Visit, rows: Iterable[Row]) -> Visit:
    """A column is headed by the facts of its earliest cell, so that a `resume` cannot relabel it."""
    probes = (row.cells[visit.host].shown.probe for row in rows if visit.host in row.cells)
    return replace(visit, probe=min(filter(None, probes), key=lambda probe: probe.id, default=visit.probe))
