"""Every change that a host needs before it can measure, and what each would cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from verifleet.lab.spec import GuestSpec
from verifleet.where import lab_changes
from verifleet_agent.contract import needs as agent_needs
from verifleet_agent.contract import remedies
from verifleet_agent.contract.conditions import Condition, Term
from verifleet_agent.contract.facts import HAS, ONLY_ON_V1, Facts
from verifleet_agent.contract.verdicts import Cause, Obstacle


class Effort(IntEnum):
    """Cheapest first."""

    SETTING = 1  # delegate a controller, name a cgroup, install a program
    LOGIN = 2
    SWAP = 3
    RESTART = 4  # of a container or a unit
    REBOOT = 5
    KERNEL = 6
    UNKNOWN = 7  # no change is known that would help


@dataclass(frozen=True)
class Fix:
    obstacle: Obstacle
    effort: Effort
    lab_setting: str | None = None  # for a lab host, the line of its entry that makes the change

    @property
    def remedy(self) -> str:
        return self.obstacle.remedy + (f" (in the lab: {self.lab_setting})" if self.lab_setting else "")


_BY_CAUSE = {
    Cause.NOT_BUILT: Effort.KERNEL,
    Cause.DISABLED_AT_BOOT: Effort.REBOOT,
    Cause.NOT_MOUNTED: Effort.REBOOT,
    Cause.HELD_BY_V1: Effort.REBOOT,
    Cause.HELD_BY_V2: Effort.REBOOT,
    Cause.READ_ONLY: Effort.RESTART,
    Cause.MISSING_INTERFACE: Effort.KERNEL,
    Cause.NO_SWAP: Effort.SWAP,
    Cause.NO_PRIVILEGE: Effort.LOGIN,
    Cause.UNMET_NEED: Effort.UNKNOWN,
    Cause.REPORTED: Effort.UNKNOWN,
}
_BY_FACT = {
    "cgroup.mode": Effort.REBOOT,
    "swap.bytes": Effort.SWAP,
    "swap.kinds": Effort.SWAP,
    "root": Effort.LOGIN,
    "container": Effort.LOGIN,
}
_BY_NEED = (Cause.NO_SWAP, Cause.MISSING_PROGRAM)  # what the lab can do about these hangs on the need
_MISPLACED = (Cause.NOT_MOUNTED, Cause.HELD_BY_V1, Cause.HELD_BY_V2)


def fixes(needs: Sequence[Condition], facts: Facts, *, scratch: bool, guest: GuestSpec | None) -> list[Fix]:
    """Cheapest first. Empty if the host is ready."""
    found = {
        obstacle: _for_need(need, obstacle, facts, scratch, guest)
        for need, obstacle in agent_needs.unmet(needs, facts, scratch=scratch)
    }
    for obstacle in agent_needs.obstacles(needs, facts, scratch=scratch):
        found.setdefault(obstacle, fix_for(obstacle, guest))
    if found:
        # A file that cannot be seen yet may be missing once the rest is mended. Only the version can tell.
        parts = list(agent_needs.opened(needs, facts))
        for name in filter(
            None, (agent_needs.interface_of(need) for need in parts if isinstance(need, Term))
        ):
            if facts.get(HAS + name) is None and remedies.predates(name, facts):
                reason = f"Linux {facts['kernel.version']} has no {name}, unless it was backported"
                obstacle = Obstacle(Cause.MISSING_INTERFACE, reason, agent_needs.newer_kernel(parts, facts))
                found[obstacle] = Fix(obstacle, Effort.KERNEL)
    return sorted(found.values(), key=lambda fix: (fix.effort, fix.obstacle.cause.rank))


def fix_for(obstacle: Obstacle, guest: GuestSpec | None = None) -> Fix:
    """What the cause alone says of an obstacle."""
    as_root = obstacle.remedy == remedies.AS_ROOT
    effort = Effort.LOGIN if as_root else _BY_CAUSE.get(obstacle.cause, Effort.SETTING)
    return Fix(obstacle, effort, _setting(guest, lambda it: _rid_of(obstacle.cause, it)))


def _for_need(
    need: Condition, obstacle: Obstacle, facts: Facts, scratch: bool, guest: GuestSpec | None
) -> Fix:
    """Of alternatives, the cheapest counts."""
    alone = ((term, agent_needs.explain(term, facts, scratch=scratch) or obstacle) for term in need.terms)
    each = (_for_term(term, its, facts, guest) for term, its in alone)
    return replace(min(each, key=lambda fix: (fix.effort, not fix.lab_setting)), obstacle=obstacle)


def _for_term(term: Term, obstacle: Obstacle, facts: Facts, guest: GuestSpec | None) -> Fix:
    controller, hierarchy = agent_needs.controller_of(term) or ("", None)
    interface = agent_needs.interface_of(term)
    to_v1 = obstacle.cause in _MISPLACED and (hierarchy == "v1" or controller in ONLY_ON_V1)
    if remedies.refuses_v1(facts) and (
        to_v1 or (term.fact == "cgroup.mode" and not term.holds({term.fact: "v2"}))
    ):
        return Fix(obstacle, Effort.UNKNOWN)
    if to_v1 and remedies.v1_option(controller, facts):
        return Fix(obstacle, Effort.KERNEL)
    if to_v1:
        return Fix(obstacle, Effort.REBOOT, _setting(guest, lambda it: replace(it, cgroup="hybrid")))
    if (
        obstacle.cause is Cause.MISSING_INTERFACE
        and interface
        and (flag := remedies.boot_flag_for(interface, facts))
    ):
        return Fix(obstacle, Effort.REBOOT, _setting(guest, lambda it: _switched_on(flag, it)))
    setting = _setting(guest, lambda it: lab_changes.adjusted(it, term))
    if obstacle.cause is not Cause.UNMET_NEED:
        by_cause = fix_for(obstacle, guest)
        return replace(by_cause, lab_setting=setting if obstacle.cause in _BY_NEED else by_cause.lab_setting)
    if remedies.setting_for(term, facts):
        return Fix(obstacle, _BY_FACT.get(term.fact, Effort.SETTING), setting)
    if remedies.is_of_the_kernel(term):
        return Fix(obstacle, Effort.KERNEL, setting)
    return Fix(obstacle, Effort.REBOOT if setting else Effort.UNKNOWN, setting)


def _rid_of(cause: Cause, guest: GuestSpec) -> GuestSpec:
    if cause is Cause.DISABLED_AT_BOOT:
        return lab_changes.without_flags(guest, "cgroup_disable=")
    if cause in (Cause.NOT_MOUNTED, Cause.HELD_BY_V1):
        return replace(guest, cgroup="v2")
    if cause is Cause.READ_ONLY and guest.container:
        return replace(guest, container="privileged")
    return replace(guest, login="root") if cause in (Cause.NOT_DELEGATED, Cause.NO_PRIVILEGE) else guest


def _switched_on(flag: str, guest: GuestSpec) -> GuestSpec:
    return lab_changes.with_flag(lab_changes.without_flags(guest, "cgroup_disable=pressure"), flag)


def _setting(guest: GuestSpec | None, change: Callable[[GuestSpec], GuestSpec | None]) -> str | None:
    lines = lab_changes.lines(change(guest) or guest, guest) if guest else []
    return ", ".join(lines) or None
