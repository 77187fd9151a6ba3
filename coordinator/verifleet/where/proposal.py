"""The plainest lab host that can meet some needs, for when no host qualifies."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from verifleet.lab.spec import SUITES, GuestSpec
from verifleet.where import expected, lab_changes
from verifleet.where.ranking import Knowledge, Ranking
from verifleet_agent.contract import needs as agent_needs
from verifleet_agent.contract.conditions import Condition, Term, parse_all
from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.facts import CONFIG, HAS, OWN, PROFILE, PROGRAM, was_probed

_OF_THE_KERNEL = ("kernel.", CONFIG, HAS)


@dataclass(frozen=True)
class Proposal:
    guest: GuestSpec
    unsure: tuple[Condition, ...]  # needs on which neither its entry nor a probe of a guest like it bears

    @property
    def name(self) -> str:
        """For its results. It stands for this very entry, so that no other guest shares its history."""
        entry = "\n".join(lab_changes.lines(self.guest, GuestSpec()))
        return f"lab-{self.guest.kernel}-{self.guest.cgroup}-{hashlib.sha256(entry.encode()).hexdigest()[:6]}"

    def lines(self) -> list[str]:
        settings = lab_changes.lines(self.guest, GuestSpec(), always=("kernel", "cgroup"))
        doubts = (f"# only a probe can tell: {need}" for need in self.unsure)
        return ["[hosts.qualifying]", 'transport = "lab"', *settings, *doubts]


def propose(ranking: Ranking) -> Proposal | None:
    """None if no guest is known to do, or if the one that should is among the hosts that do not."""
    if not ranking.candidates:
        return None
    question, known = ranking.question, [candidate.known for candidate in ranking.candidates]
    probed = [each for each in known if each.host.guest and each.facts]
    needs = list(_opened(question.needs, known[0].host.definitions))
    if question.program and (question.program in expected.PACKAGES or "/" not in question.program):
        needs.append(Term(PROGRAM + question.program, ""))
    for guest in _plainest_first():
        for need in needs:
            if _truth(need, guest, probed) is False or _sets_a_sysctl(need, guest):
                guest = lab_changes.adjusted(guest, need) or guest
        answers = {need: _truth(need, guest, probed) for need in needs}
        if False in answers.values() or (question.scratch and not _has_scratch(needs, guest)):
            continue
        if any(each.host.guest == guest and (each.facts or each.problem) for each in known):
            return None
        return Proposal(guest, tuple(need for need, answer in answers.items() if answer is None))
    return None


def _plainest_first() -> Iterator[GuestSpec]:
    """Debian's cloud kernels leave out options that its generic ones have."""
    kernels = dict.fromkeys((GuestSpec().kernel, *reversed(SUITES)))
    for flavour, container, login, mode, kernel in product(
        ("cloud", "generic"), (None, "privileged"), ("root", "user"), lab_changes.MODES, kernels
    ):
        yield GuestSpec(kernel, mode, login=login, container=container, flavour=flavour)


def _opened(needs: Iterable[Condition], definitions: Definitions) -> Iterator[Condition]:
    for need in needs:
        is_wanted = isinstance(need, Term) and need.holds({need.fact: True})
        parts = definitions.profiles.get(need.terms[0].fact) if is_wanted else None
        yield from _opened(parse_all(parts), definitions) if parts else [need]


def _sets_a_sysctl(need: Condition, guest: GuestSpec) -> bool:
    """One exact value is not likely to be the default."""
    is_exact = isinstance(need, Term) and need.fact.startswith("sysctl.") and need.operator == "="
    return is_exact and not need.holds(expected.extremes(guest)[0])


def _truth(need: Condition, guest: GuestSpec, probed: Sequence[Knowledge]) -> bool | None:
    answers = [_truth_of_term(term, guest, probed) for term in need.terms]
    return True if True in answers else None if None in answers else False


def _truth_of_term(term: Term, guest: GuestSpec, probed: Sequence[Knowledge]) -> bool | None:
    sides = expected.extremes(guest)
    seen = [term.holds(each.facts) for each in probed if _shows(each, term.fact, guest)]
    if seen and (term.fact not in sides[0] or term.fact.startswith(_OF_THE_KERNEL)):
        return any(seen)
    if term.fact in sides[0]:
        return all(term.holds(facts) for facts in sides)
    program = agent_needs.program_of(term)
    if term.fact.startswith((OWN, PROFILE)) or (program and not sides[0].get(PROGRAM + program)):
        return False  # nothing in an entry brings it
    controller, _ = agent_needs.controller_of(term) or (None, None)
    return False if controller and not sides[0][f"{controller}.hierarchy"] else None


def _shows(known: Knowledge, fact: str, guest: GuestSpec) -> bool:
    """Whether what a probe found of one guest, or failed to, holds for another."""
    other, facts = known.host.guest, known.facts
    if other is None or not was_probed(fact, facts):
        return False
    if fact.startswith(HAS):
        is_alike = (other.cgroup, other.cmdline) == (guest.cgroup, guest.cmdline) and facts.get(
            fact
        ) is not None
        return is_alike and other.kernel_spec == guest.kernel_spec
    if fact.startswith(_OF_THE_KERNEL):
        return other.kernel_spec == guest.kernel_spec and (fact in facts or not other.container)
    return not fact.startswith(PROGRAM) or other.packages == guest.packages


def _has_scratch(needs: Sequence[Condition], guest: GuestSpec) -> bool:
    facts = expected.extremes(guest)[0]
    plan = agent_needs.plan_scratch(needs, facts)
    return bool(plan.sources) and all(
        facts[f"{name}.hierarchy"] == plan.hierarchy for name in plan.controllers
    )
