"""Asking hosts for their facts, without running anything."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from verifleet.errors import UsageError, VerifleetError, unforeseen
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target, is_wanted, no_match
from verifleet.lab.promises import mismatches
from verifleet.results.result import Result
from verifleet.runs.conversation import HostBlocked, open_agent
from verifleet.runs.threads import for_each
from verifleet_agent.contract.conditions import Condition
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Settings
from verifleet_agent.contract.verdicts import Verdict
from verifleet_agent.facts.collect import collect
from verifleet_agent.facts.interpret import interpret


@dataclass(frozen=True)
class Probed:
    """A host's facts, or the BLOCKED or UNREACHABLE result that says why there are none."""

    host: str
    facts: Facts = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    problem: Result | None = None


def probe_hosts(targets: Sequence[Target], needs: Collection[Condition] = ()) -> list[Probed]:
    """Leaves out the hosts whose facts turn out not to match. `needs` say what else to look for."""
    asked = {target.host.name: target.to_probe(needs) for target in targets}

    def probe(target: Target, stop: Event) -> Probed | None:
        host = target.host
        try:
            with open_agent(host, stop) as agent:
                facts = agent.probe(asked[host.name]).facts
        except VerifleetError as error:
            return Probed(host.name, problem=result_for(error))
        except Exception as error:
            return Probed(host.name, problem=result_for(unforeseen(error)))
        return Probed(host.name, facts, warnings(host, facts)) if is_wanted(target.only_if, facts) else None

    if answers := list(filter(None, for_each(targets, probe))):
        return answers
    raise no_match(targets)


def probe_tree(root: Path) -> Probed:
    """The same diagnosis for a copy of /proc and /sys."""
    if not any(os.path.isdir(root / name) for name in ("proc", "sys")):
        raise UsageError(f"{root} has neither proc nor sys in it", "Name the folder that holds the copies.")
    return Probed(str(root), interpret(collect(str(root)), Settings()))


def warnings(host: Host, facts: Facts) -> tuple[str, ...]:
    return tuple(mismatches(host.guest, facts)) if host.guest else ()


def result_for(error: VerifleetError) -> Result:
    if isinstance(error, HostBlocked):
        return Result.blocked(error.obstacle)
    return Result(Verdict.UNREACHABLE, error.cause, remedy=error.next_step or None)
