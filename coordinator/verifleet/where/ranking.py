"""Which hosts can measure a claim, and what stands in the way of the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from msgspec import Struct, structs

from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.results import evidence
from verifleet.results.drift import changed_facts
from verifleet.results.evidence import Fulfilment
from verifleet.results.observation import Observation
from verifleet.results.result import Result
from verifleet.where.effort import Effort, Fix, fix_for, fixes
from verifleet_agent.contract.conditions import Condition, Term, facts_in
from verifleet_agent.contract.facts import PROFILE, PROGRAM, Facts, was_probed
from verifleet_agent.contract.needs import is_about_programs
from verifleet_agent.contract.verdicts import Cause, Obstacle, Verdict

# Whatever a verifier needs, a result says nothing of another kernel or another vantage point.
VANTAGE = ("kernel.release", "kernel.build", "kernel.arch", "cgroup.mode", "root", "container")


class Standing(StrEnum):
    PROVEN = "proven"
    READY = "ready"
    FIXABLE = "fixable"
    NO = "no"
    UNKNOWN = "unknown"

    @property
    def qualifies(self) -> bool:
        return self in (Standing.PROVEN, Standing.READY)


_STANDINGS = list(Standing)


@dataclass(frozen=True)
class Question:
    """A verifier's needs, or bare conditions."""

    name: str
    needs: tuple[Condition, ...]
    scratch: bool = False
    program: str | None = None  # the interpreter or command, where a probe can look for it

    @classmethod
    def about(cls, verifier: Verifier, more: Sequence[Condition] = ()) -> "Question":
        words = verifier.program.command
        if len(words) == 2 and words[0].endswith("/env") and " " not in words[1]:
            words = words[1:]
        name = words[0] if words and "PATH" not in verifier.program.env else ""
        findable = "{" not in name and (name.startswith("/") or (name and "/" not in name))
        needs = verifier.needs
        if verifier.program.setup:  # which may be what installs them
            needs, findable = tuple(need for need in needs if not is_about_programs(need)), False
        return cls(verifier.name, (*needs, *more), verifier.program.scratch, name if findable else None)

    @property
    def to_probe(self) -> tuple[Condition, ...]:
        return (*self.needs, Term(PROGRAM + self.program, "")) if self.program else self.needs


@dataclass(frozen=True)
class _Gap:
    """What stands between a host's facts and some needs."""

    unprobed: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()


@dataclass(frozen=True)
class Knowledge:
    """What is known of a host: its last facts, and why there are no newer ones."""

    host: Host
    facts: Facts
    seen_at: datetime | None
    problem: Result | None = None

    def gap(self, question: Question, facts: Facts) -> _Gap:
        """Many verifiers have the same needs, so the answers for the host's own facts are kept."""
        key = question.needs, question.scratch
        kept = self._gaps if facts is self.facts else {}
        if (gap := kept.get(key)) is None:
            gap = kept[key] = _gap(question, self.host, facts)
        return gap

    @cached_property
    def _gaps(self) -> dict[object, _Gap]:
        return {}


class Candidate(Struct, frozen=True):
    """One host's answer to a question. Quicker to make than a dataclass, as a page has one for every cell."""

    known: Knowledge
    standing: Standing
    fixes: tuple[Fix, ...] = ()  # cheapest first
    evidence: Observation | None = None  # the last result of this version of the verifier there
    problem: Result | None = None  # why it is unknown
    last_standing: Standing | None = None  # if it is unknown, what its old facts say

    @property
    def host(self) -> str:
        return self.known.host.name

    @property
    def obstacle(self) -> Obstacle | None:
        """The one that a run would report."""
        current = self.fixes if self.standing is not Standing.UNKNOWN else ()
        return min((fix.obstacle for fix in current), key=lambda o: o.cause.rank, default=None)

    @property
    def remedies(self) -> list[str]:
        return list(dict.fromkeys(fix.remedy for fix in self.fixes))


@dataclass(frozen=True)
class Ranking:
    question: Question
    candidates: tuple[Candidate, ...]  # best first

    def hosts(self, *standings: Standing) -> list[str]:
        return [candidate.host for candidate in self.candidates if candidate.standing in standings]

    @property
    def qualifying(self) -> list[str]:
        return self.hosts(Standing.PROVEN, Standing.READY)


def rank(question: Question, hosts: Iterable[Knowledge], past: Iterable[Observation] = ()) -> Ranking:
    """`past` has results of this version of the verifier, oldest first. Equal hosts keep their order."""
    by_host: dict[str, list[Observation]] = {}
    for observation in past:
        if not observation.attempt.imported and observation.verdict is not Verdict.UNREACHABLE:
            by_host.setdefault(observation.attempt.host, []).append(observation)
    candidates = [_candidate(question, known, by_host.get(known.host.name, [])) for known in hosts]
    return Ranking(question, tuple(sorted(candidates, key=_merit)))


def _candidate(question: Question, known: Knowledge, past: list[Observation]) -> Candidate:
    problem = known.problem
    if problem and problem.verdict is Verdict.BLOCKED:  # it answers, but no agent can run there
        return Candidate(known, Standing.FIXABLE, (fix_for(_obstacle(problem)),))
    # A probe looks only for the programs that it was asked about.
    earlier = {name: value for o in past if o.probe for name, value in o.probe.programs.items()}
    facts = known.facts if earlier.keys() <= known.facts.keys() else {**earlier, **known.facts}
    gap = known.gap(question, facts)
    if gap.unprobed or not known.facts:
        why = not_probed(gap.unprobed[0] if known.facts else None)
        return Candidate(known, Standing.UNKNOWN, problem=problem or why)
    by_facts = _by_facts(question, known, facts, list(gap.fixes), past)
    if problem:
        then = by_facts.standing
        return structs.replace(by_facts, standing=Standing.UNKNOWN, problem=problem, last_standing=then)
    return by_facts


def _gap(question: Question, host: Host, facts: Facts) -> _Gap:
    missing = tuple(name for need in question.needs for name in unprobed(need, host, facts))
    if missing or not facts:
        return _Gap(unprobed=missing)
    return _Gap(fixes=tuple(fixes(question.needs, facts, scratch=question.scratch, guest=host.guest)))


def not_probed(fact: str | None) -> Result:
    reason = f"{fact} was not probed" if fact else "it has never been probed"
    return Result(Verdict.UNREACHABLE, reason, remedy="Run `verifleet where` without --cached")


def unprobed(need: Condition, host: Host, facts: Facts) -> list[str]:
    """The facts that leave a need open. `!program.X` would hold for a program that nobody looked for."""
    found = []
    for term in need.terms:
        behind = host.definitions.behind([term.fact])
        missing = [name for name in behind if not name.startswith(PROFILE) and not was_probed(name, facts)]
        if not missing and term.holds(facts):
            return []
        found += missing
    return found


def _by_facts(
    question: Question, known: Knowledge, facts: Facts, needed: list[Fix], past: list[Observation]
) -> Candidate:
    has_program = facts.get(PROGRAM + question.program) if question.program else None
    if question.program and has_program is False:
        needed[:0] = fixes(question.to_probe[-1:], facts, scratch=False, guest=known.host.guest)
    last = past[-1] if past else None
    # Some obstacles show only in the attempt: the verifier's own, or a scratch cgroup that was refused.
    if not needed and last and last.verdict is Verdict.BLOCKED and last.probe:
        installed = has_program and last.attempt.result.cause is Cause.MISSING_PROGRAM
        explained = fixes(question.needs, last.facts, scratch=question.scratch, guest=None)
        if not installed and not explained and not changed_facts(last.facts, facts):
            needed = [fix_for(_obstacle(last.attempt.result))]
    if needed:
        possible = all(fix.effort < Effort.KERNEL for fix in needed)
        return Candidate(known, Standing.FIXABLE if possible else Standing.NO, tuple(needed), last)
    proof = _proof(past)
    if proof and proof.probe and not _relevant_change(question, proof.facts, facts):
        return Candidate(known, Standing.PROVEN, evidence=proof)
    return Candidate(known, Standing.READY, evidence=last)


def _proof(past: list[Observation]) -> Observation | None:
    """What the last run that measured shows, unless the measurement is in doubt."""
    if not past or not Fulfilment.of(evidence.apart_from_failures([o.attempt for o in past])).is_met:
        return None
    measured = {o.attempt.id: o for o in past if o.verdict.measured}
    last_run = max(o.run.id for o in measured.values())
    return measured[evidence.shown(o.attempt for o in measured.values() if o.run.id == last_run).id]


def _relevant_change(question: Question, then: Facts, now: Facts) -> bool:
    """A verifier that declares no needs may depend on anything."""
    if not (changes := changed_facts(then, now)):
        return False
    relevant = {*VANTAGE, *facts_in(question.needs)}
    return not question.needs or any(change.name in relevant for change in changes)


def _obstacle(blocked: Result) -> Obstacle:
    return Obstacle(
        blocked.cause or Cause.REPORTED,
        blocked.reason or "the verifier gave no reason",
        blocked.remedy or "Use another host",
    )


def _merit(candidate: Candidate) -> tuple[int, bool, list[Effort]]:
    last = candidate.evidence
    broke = last is not None and last.attempt.result.apart_from_failures is Verdict.ERROR
    dearest_first = sorted((fix.effort for fix in candidate.fixes), reverse=True)
    return _STANDINGS.index(candidate.standing), broke, dearest_first
