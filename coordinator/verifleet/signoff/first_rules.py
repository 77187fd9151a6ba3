"""The rules that decide a bundle of version 1. They are wrong in places, and must never change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from fnmatch import fnmatchcase

from verifleet.policy.entries import HostGroup
from verifleet.policy.file import Policy
from verifleet.policy.waivers import Waiver
from verifleet.results.evidence import Match, Role
from verifleet.results.records import Attempt
from verifleet.signoff.basis import Basis, Wanted
from verifleet.signoff.decision import Decision, Finding, Weighed
from verifleet_agent.contract.conditions import Term, version_parts
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict

_Waived = Mapping[int, tuple[Waiver, ...]]


class _Term(Term):
    def holds(self, facts: Facts) -> bool:
        """Releases were ordered by their leading numbers alone, as versions are."""
        if self.fact != "kernel.release" or self.operator[:1] not in ("<", ">"):
            return super().holds(facts)
        leading = ".".join(map(str, version_parts(self.operand)))
        return Term("kernel.version", self.operator, leading).holds({"kernel.version": facts.get(self.fact)})


class _Wanted(Wanted):
    def includes(self, case: str) -> bool:
        """Brackets were a class of characters, here and in a waiver."""
        own = case[len(self.name) + 1 :]
        return self.cases in (None, own) or fnmatchcase(own, str(self.cases))


class _Waiver(Waiver):
    def names(self, row: str) -> bool:
        return row == self.verifier or fnmatchcase(row, self.verifier)


def _as_it_was_read(policy: Policy) -> Policy:
    def read(groups: Sequence[HostGroup]) -> Iterator[HostGroup]:
        for group in groups:
            conditions = tuple(
                _Term(*astuple(c)) if isinstance(c, Term) else c for c in group.selector.conditions
            )
            yield replace(group, selector=replace(group.selector, conditions=conditions))

    requirements = tuple(replace(each, on_each=tuple(read(each.on_each))) for each in policy.requirements)
    waivers = tuple(replace(_Waiver(**vars(each)), on=tuple(read(each.on))) for each in policy.waivers)
    return replace(policy, requirements=requirements, waivers=waivers)


def decide(basis: Basis) -> Decision:
    as_wanted = {glob: tuple(_Wanted(*astuple(w)) for w in all_) for glob, all_ in basis.wanted.items()}
    basis = replace(basis, policy=_as_it_was_read(basis.policy), wanted=as_wanted)
    waived = _waived(basis)
    findings: dict[tuple[str, HostGroup], Finding] = {}
    for wanted, rows, groups in basis.required():
        of_suite = [a for a in basis.of_row(wanted.name) if wanted.cases and not a.verdict.measured]
        for row in rows:
            for group in groups:
                weighed = _weigh(basis, wanted, group, [*of_suite, *basis.of_row(row)], waived)
                findings.setdefault((row, group), Finding(row, wanted, group, tuple(weighed)))
    return Decision(basis, tuple(findings.values()), rules=1)


def _weigh(
    basis: Basis, wanted: Wanted, group: HostGroup, attempts: Sequence[Attempt], waived: _Waived
) -> Iterator[Weighed]:
    def set_aside(attempt: Attempt) -> Role | None:
        if attempt.imported and not basis.policy.allow_imported:
            return Role.IMPORTED
        return Role.OTHER_DIGEST if attempt.digest != wanted.digest else None

    measured = [a for a in attempts if (a.verdict is Verdict.PASS or a.id in waived) and not set_aside(a)]
    for attempt in attempts:
        match = group.match(attempt)
        if match is Match.NO:
            continue
        if reason := set_aside(attempt):
            yield Weighed(attempt, reason)
        elif attempt.verdict is Verdict.ERROR:
            since = (later for later in measured if later.host == attempt.host and _follows(later, attempt))
            settled = any(group.match(later) is Match.YES or match is not Match.YES for later in since)
            yield Weighed(attempt, Role.SUPERSEDED if settled else Role.DOUBTS)
        elif not attempt.verdict.measured:
            yield Weighed(attempt, Role.UNMEASURED)
        elif attempt.verdict is Verdict.FAIL and attempt.id not in waived:
            yield Weighed(attempt, Role.REJECTS)
        else:
            waivers = waived.get(attempt.id, ())
            role = (Role.WAIVED if waivers else Role.PROVES) if basis.is_fresh(attempt) else Role.TOO_OLD
            yield Weighed(attempt, role if match is Match.YES else Role.UNKNOWN_FACTS, waivers)


def _follows(later: Attempt, earlier: Attempt) -> bool:
    if later.run != earlier.run:
        return later.at > earlier.at
    is_its_case = (later.suite, later.finished_at) == (earlier.verifier, earlier.finished_at)
    return later.id > earlier.id and not is_its_case


def _waived(basis: Basis) -> _Waived:
    """A symptom was sought in the reason. A suite was also waived when each case that failed with it was."""
    in_force = [waiver for waiver in basis.policy.waivers if not waiver.expired(basis.now)]
    found: dict[int, tuple[Waiver, ...]] = {}
    reported_together: dict[object, list[Attempt]] = defaultdict(list)
    for attempt in (attempt for attempt in basis.attempts if attempt.verdict is Verdict.FAIL):
        reason = attempt.result.reason or ""
        found[attempt.id] = tuple(w for w in in_force if w.is_about(attempt) and (w.symptom or "") in reason)
        key = (attempt.run, attempt.host, attempt.suite or attempt.verifier, attempt.finished_at)
        reported_together[key].append(attempt)
    for failures in reported_together.values():
        below: dict[str, list[tuple[Waiver, ...]]] = defaultdict(list)
        for attempt in sorted(failures, key=lambda a: len(a.verifier), reverse=True):
            cases = below[attempt.verifier]
            if not found[attempt.id] and all(cases):
                found[attempt.id] = tuple(dict.fromkeys(waiver for case in cases for waiver in case))
            for slash in re.finditer("/", attempt.verifier):
                below[attempt.verifier[: slash.start()]].append(found[attempt.id])
    return {id: covering for id, covering in found.items() if covering}
