"""From a policy and a subject's attempts to a decision, as a pure function.

Bundles are decided again by later releases, so a change to these rules needs a new bundle version.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from verifleet.policy import cover
from verifleet.policy.cover import Cover
from verifleet.policy.entries import HostGroup
from verifleet.policy.names import parents
from verifleet.policy.waivers import Waiver
from verifleet.results import evidence
from verifleet.results.evidence import Fulfilment, Role, Terms
from verifleet.results.records import Attempt
from verifleet.results.result import Failure
from verifleet.results.status import Status
from verifleet.signoff.basis import Basis, Wanted
from verifleet_agent.contract.verdicts import Verdict

RULES = 2  # the version of the bundles that record these rules


class Ruling(StrEnum):
    ACCEPTED = "ACCEPTED"
    NOT_PROVEN = "NOT_PROVEN"
    REJECTED = "REJECTED"

    @property
    def status(self) -> Status:
        return {"ACCEPTED": Status.GOOD, "NOT_PROVEN": Status.NOT_PROVEN, "REJECTED": Status.FAILED}[self]


class WaiverState(StrEnum):
    USED = "used"
    UNUSED = "unused"
    EXPIRED = "expired"


@dataclass(frozen=True, slots=True)
class Weighed:
    attempt: Attempt
    role: Role
    waivers: tuple[Waiver, ...] = ()  # those that together cover all its failures
    unwaived: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One requirement: one row, on one group of hosts."""

    verifier: str  # for a case, SUITE/CASE
    wanted: Wanted
    group: HostGroup
    evidence: tuple[Weighed, ...]  # every attempt on a host that matches, or may

    @cached_property
    def standing(self) -> Fulfilment:
        # A waived FAIL that proves nothing, being too old, would still count against it without its waiver.
        uses_a_waiver = any(each.waivers for each in self.evidence)
        return Fulfilment.of({each.role for each in self.evidence}, uses_a_waiver=uses_a_waiver)

    @property
    def has_proof(self) -> bool:
        return any(each.role.is_proof for each in self.evidence)

    @property
    def doubted_hosts(self) -> list[str]:
        """Those on which it must be measured again."""
        return list(dict.fromkeys(each.attempt.host for each in self.evidence if each.role.calls_for_a_run))

    @property
    def unanswered_runs(self) -> list[int]:
        return sorted({each.attempt.run for each in self.evidence if each.role is Role.UNANSWERED})

    @property
    def needs_a_run(self) -> bool:
        return self.standing.is_open and (bool(self.doubted_hosts) or not self.has_proof)


@dataclass(frozen=True)
class Decision:
    basis: Basis
    findings: tuple[Finding, ...]
    rules: int = RULES

    @property
    def ruling(self) -> Ruling:
        standings = {finding.standing for finding in self.findings}
        if Fulfilment.FAILED in standings:
            return Ruling.REJECTED
        proven = standings and all(standing.is_met for standing in standings)
        return Ruling.ACCEPTED if proven else Ruling.NOT_PROVEN

    @property
    def waivers(self) -> list[tuple[Waiver, WaiverState]]:
        used = {waiver for finding in self.findings for each in finding.evidence for waiver in each.waivers}

        def state(waiver: Waiver) -> WaiverState:
            if waiver.expired(self.basis.now):
                return WaiverState.EXPIRED
            return WaiverState.USED if waiver in used else WaiverState.UNUSED

        return [(waiver, state(waiver)) for waiver in self.basis.policy.waivers]

    @property
    def other_failures(self) -> list[Attempt]:
        """The subject's FAILs that no requirement speaks of."""
        weighed = {each.attempt.id for finding in self.findings for each in finding.evidence}
        return [a for a in self.basis.attempts if a.verdict is Verdict.FAIL and a.id not in weighed]


def decide(basis: Basis) -> Decision:
    covers = cover.covers(basis.policy.waivers, basis.attempts, basis.now)
    findings: dict[tuple[str, HostGroup], Finding] = {}
    for wanted, rows, groups in basis.required():
        of_suite = _bearing_on_cases(basis, wanted)
        beyond = {a.id: cover.beyond_its_cases(basis.policy.waivers, a, basis.now) for a in of_suite}
        gone = _failed_and_gone(basis, wanted, rows)
        for row in rows:
            above = _failed_above(basis, row) if wanted.cases else []
            attempts = [*of_suite, *above, *basis.of_row(row), *(gone if row == rows[0] else ())]
            for group in groups:
                weighed = _weigh(basis, row, wanted, group, attempts, ChainMap(beyond, covers))
                earlier = findings.get((row, group))  # two patterns may ask for one row, in different ways
                both = {each.attempt.id: each for each in (*weighed, *(earlier.evidence if earlier else ()))}
                findings[row, group] = Finding(
                    row, earlier.wanted if earlier else wanted, group, tuple(both.values())
                )
    return Decision(basis, tuple(findings.values()))


def _bearing_on_cases(basis: Basis, wanted: Wanted) -> list[Attempt]:
    """Where only some cases are wanted: the suite's attempts that broke off, or failed beyond its cases.

    The failures of its other cases are no concern of that requirement.
    """
    of_suite = basis.of_row(wanted.name) if wanted.cases else ()
    return [
        a for a in of_suite if a.result.beyond_its_cases or a.result.apart_from_failures is not Verdict.PASS
    ]


def _failed_above(basis: Basis, row: str) -> list[Attempt]:
    """A parent case's own failure bears on its cases, as a suite's does."""
    return [a for name in parents(row)[1:] for a in basis.of_row(name) if a.result.has_own_failure]


def _failed_and_gone(basis: Basis, wanted: Wanted, rows: Sequence[str]) -> list[Attempt]:
    """Failed cases that today's suite does not report. Renaming or deleting a case erases nothing."""
    failed = (case for case in basis.cases_of(wanted.name) if case.result.failures)
    current = set(rows)
    return [case for case in failed if case.verifier not in current and wanted.includes(case.verifier)]


def _weigh(
    basis: Basis,
    row: str,
    wanted: Wanted,
    group: HostGroup,
    attempts: Sequence[Attempt],
    covers: Mapping[int, Cover],
) -> list[Weighed]:
    terms = Terms(
        row,
        wanted.digest,
        is_waived=lambda attempt: not covers[attempt.id].left,
        match=group.match,
        is_fresh=basis.is_fresh,
        allow_imported=basis.policy.allow_imported,
        has_the_bytes=basis.has_the_bytes,
    )
    weighed = []
    for attempt, role in evidence.weigh(attempts, terms):
        found = Cover() if role is Role.IMPORTED else covers.get(attempt.id, Cover())
        weighed.append(Weighed(attempt, role, () if found.left else found.waivers, found.left))
    return weighed
