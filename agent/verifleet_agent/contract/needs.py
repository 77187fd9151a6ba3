"""What stands between a host's facts and a verifier's needs."""

from __future__ import annotations

from typing import Iterable, Iterator, Sequence

from verifleet_agent.contract import remedies
from verifleet_agent.contract.conditions import Condition, Either, Term, parse_all, version_parts
from verifleet_agent.contract.facts import (
    CONTROLLERS,
    CORE,
    HAS,
    MISSING_FROM,
    PROFILE,
    PROGRAM,
    SOURCES,
    VERSION_OF,
    Facts,
    Value,
    interface,
    lookup,
)
from verifleet_agent.contract.records import dataclass, replace
from verifleet_agent.contract.verdicts import Cause, Obstacle


@dataclass(frozen=True)
class ScratchPlan:
    """The scratch cgroup that some needs call for on one host."""

    controllers: tuple[str, ...]  # CORE alone if the needs name none
    hierarchy: str
    sources: tuple[str, ...]


def obstacles(needs: Sequence[Condition], facts: Facts, *, scratch: bool) -> list[Obstacle]:
    """Every obstacle, the one to report first. Empty if the host is ready."""
    found = [obstacle for _, obstacle in unmet(needs, facts, scratch=scratch)]
    if scratch:
        found += _scratch_obstacles(plan_scratch(needs, facts), facts)
    return sorted(dict.fromkeys(found), key=lambda obstacle: obstacle.cause.rank)


def unmet(needs: Sequence[Condition], facts: Facts, *, scratch: bool) -> Iterator[tuple[Condition, Obstacle]]:
    """Each need that is in the way, or each part of a profile. Those for a newer kernel all name one."""
    parts = list(opened(needs, facts))
    for need in parts:
        # A profile is decided by the probe: its parts are not looked for again in a scratch cgroup.
        if obstacle := explain(need, facts, scratch=scratch and need in needs):
            is_dated = _least_kernel(need, facts) and obstacle.cause.rank >= Cause.MISSING_INTERFACE.rank
            yield need, replace(obstacle, remedy=newer_kernel(parts, facts)) if is_dated else obstacle


def opened(needs: Iterable[Condition], facts: Facts) -> Iterator[Condition]:
    """With what a profile lacks in its place."""
    for need in needs:
        is_profile = (
            isinstance(need, Term) and need.fact.startswith(PROFILE) and need.holds({need.fact: True})
        )
        missing = _as_list(facts.get(need.terms[0].fact + MISSING_FROM)) if is_profile else []
        yield from opened(parse_all(missing), facts) if missing else [need]


def newer_kernel(needs: Iterable[Condition], facts: Facts) -> str:
    """The remedy for all of them, of which at least one asks for a newer kernel."""
    return remedies.boot_linux(max((_least_kernel(need, facts) for need in needs), key=version_parts))


def chosen(needs: Iterable[Condition], facts: Facts) -> list[Term]:
    """Of each need's alternatives, the first that holds, or else the first that might in a scratch cgroup."""
    return [
        min(need.terms, key=lambda term: (not term.holds(facts), bool(explain(term, facts, scratch=True))))
        if isinstance(need, Either)
        else need
        for need in needs
    ]


def plan_scratch(needs: Sequence[Condition], facts: Facts) -> ScratchPlan:
    wanted = dict(filter(None, map(controller_of, chosen(needs, facts)))) or {CORE: "v2"}
    if len(wanted) > 1:
        wanted.pop(CORE, None)
    first = next(iter(wanted))
    hierarchy = wanted[first] or str(facts.get(f"{first}.hierarchy") or "v2")
    offers = [_as_list(facts.get(f"{name}.sources")) for name in wanted]
    sources = tuple(source for source in SOURCES if all(source in offer for offer in offers))
    return ScratchPlan(tuple(wanted), hierarchy, sources)


def controller_of(need: Term) -> tuple[str, str | None] | None:
    """The controller that a need asks for, and the hierarchy if it says."""
    if name := interface_of(need):
        file = interface(name)
        return (file.controller, file.hierarchy) if file.controller else None
    controller, _, aspect = need.fact.partition(".")
    if controller not in CONTROLLERS or aspect != "hierarchy" or need.operator == "!":
        return None
    other = {"v1": "v2", "v2": "v1"}
    return controller, {"=": need.operand, "!=": other.get(need.operand)}.get(need.operator)


def interface_of(need: Term) -> str | None:
    """The interface file that a need asks to be there."""
    return need.fact[len(HAS) :] if need.fact.startswith(HAS) and need.holds({need.fact: True}) else None


def program_of(need: Term) -> str | None:
    """The program that a need asks to be there."""
    if not need.fact.startswith(PROGRAM) or need.holds({need.fact: None}) or need.holds({need.fact: False}):
        return None
    name = need.fact[len(PROGRAM) :]
    return name[: -len(VERSION_OF)] if name.endswith(VERSION_OF) else name


def is_about_programs(need: Condition) -> bool:
    return any(term.fact.startswith(PROGRAM) for term in need.terms)


def explain(need: Condition, facts: Facts, *, scratch: bool) -> Obstacle | None:
    """The obstacle to one need, if there is one."""
    if need.holds(facts):
        return None
    if isinstance(need, Either):
        return _any_of(need, [explain(term, facts, scratch=scratch) for term in need.terms])
    value = facts.get(need.fact)
    asked, file, program = controller_of(need), interface_of(need), program_of(need)
    if misplaced := _misplaced(*asked, facts) if asked else None:
        return misplaced
    if file and value is False:
        return remedies.missing_interface(file, facts)
    if file and scratch:
        return None  # no cgroup shows it yet; the agent looks again inside the scratch cgroup
    if need.fact.startswith("swap.") and facts.get("swap.bytes") == 0 and need.operator != "!":
        return Obstacle(Cause.NO_SWAP, "the host has no swap", remedies.add_swap(need))
    if need.fact == "root" and value is False:
        return Obstacle(Cause.NO_PRIVILEGE, "this needs root", remedies.AS_ROOT)
    if program and need.fact in facts and not value:
        return remedies.missing_program(program)
    reason = f"this needs {need}, and {need.fact} {_seen(need.fact, facts)}"
    return Obstacle(Cause.UNMET_NEED, reason, remedies.setting_for(need, facts) or remedies.elsewhere(need))


def _any_of(need: Either, each: list[Obstacle | None]) -> Obstacle | None:
    found = list(filter(None, each))
    if len(found) < len(each):
        return None
    causes = {obstacle.cause for obstacle in found}
    reasons = dict.fromkeys(o.reason.replace(f"this needs {t}, and ", "") for t, o in zip(need.terms, found))
    first, *others = dict.fromkeys(obstacle.remedy for obstacle in found)
    return Obstacle(
        causes.pop() if len(causes) == 1 else Cause.UNMET_NEED,
        f"this needs {need}, and {', and '.join(reasons)}",
        ", or ".join([first, *(text[0].lower() + text[1:] for text in others)]),
    )


def _seen(name: str, facts: Facts) -> str:
    if facts.get(name) is not None:
        return f"is {show(facts[name])}"
    can_tell = name in facts and (fact := lookup(name)) and fact.may_be_unknown
    return "is not set" if can_tell else "could not be seen"


def _least_kernel(need: Condition, facts: Facts) -> str:
    """The version that a need asks for, if this kernel is older."""
    if isinstance(need, Either) or need.holds(facts):
        return ""
    if (file := interface_of(need)) and remedies.predates(file, facts):
        return str(interface(file).since)
    is_floor = (need.fact, need.operator) == ("kernel.version", ">=") and facts.get(need.fact)
    return need.operand if is_floor else ""


def _misplaced(controller: str, wanted: str | None, facts: Facts) -> Obstacle | None:
    """The controller is nowhere, or on the other hierarchy."""
    actual = facts.get(f"{controller}.hierarchy")
    if actual is None:
        cause = _cause(controller, facts)
        if cause is Cause.HELD_BY_V1 and wanted == "v1":
            cause = Cause.NOT_MOUNTED
    elif wanted in (None, actual):
        cause = None
    else:
        cause = Cause.HELD_BY_V1 if actual == "v1" else Cause.HELD_BY_V2
    return remedies.controller_obstacle(cause, controller, facts, wanted) if cause else None


def _scratch_obstacles(plan: ScratchPlan, facts: Facts) -> Iterator[Obstacle]:
    if facts.get("scratch") is False:
        yield remedies.SCRATCH_FORBIDDEN
    misplaced = [o for o in (_misplaced(name, plan.hierarchy, facts) for name in plan.controllers) if o]
    yield from misplaced
    if plan.sources or misplaced:
        return
    causes = {name: _cause(name, facts) for name in plan.controllers}
    yield from (
        remedies.controller_obstacle(c, name, facts, plan.hierarchy) for name, c in causes.items() if c
    )
    if not any(causes.values()):
        wanted = "" if plan.controllers == (CORE,) else f" with {' and '.join(plan.controllers)}"
        yield remedies.no_scratch(f"nothing on this host gives Verifleet a cgroup of its own{wanted}")


def _cause(controller: str, facts: Facts) -> Cause | None:
    value = facts.get(f"{controller}.cause")
    return next((cause for cause in remedies.CONTROLLER_CAUSES if cause.value == value), None)


def _as_list(value: Value) -> list[str]:
    return value if isinstance(value, list) else []


def show(value: Value) -> str:
    """A fact's value as a condition would spell it."""
    if isinstance(value, list):
        return " ".join(value) or "empty"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
