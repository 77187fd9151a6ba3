"""Asking hosts for their facts, without running anything."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from verifleet.errors import UsageError, VerifleetError
from verifleet.inventory import Host, Target
from verifleet.lab.spec import mismatches
from verifleet.parallel import for_each
from verifleet.records import Result
from verifleet.remote import HostBlocked, open_agent
from verifleet_agent.conditions import Condition, all_hold, parse, parse_all
from verifleet_agent.facts.collect import collect
from verifleet_agent.facts.interpret import interpret
from verifleet_agent.facts.names import PROGRAM, Facts
from verifleet_agent.messages import Settings
from verifleet_agent.verdicts import Verdict


@dataclass(frozen=True)
class Sighting:
    """A host's facts, or the BLOCKED or UNREACHABLE result that says why there are none."""

    host: str
    facts: Facts = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    problem: Result | None = None


def probe_hosts(targets: Sequence[Target], needs: Iterable[Condition] = ()) -> list[Sighting]:
    """Leaves out the hosts whose facts turn out not to match. `needs` say which programs to look for."""
    wanted = list(needs)

    def probe(target: Target, stop: Event) -> Sighting | None:
        host = target.host
        try:
            with open_agent(host, stop) as agent:
                facts = agent.probe(
                    programs_in([*wanted, *parse_all((*target.only_if, *host.promises))])
                ).facts
        except VerifleetError as error:
            return Sighting(host.name, problem=result_for(error))
        return Sighting(host.name, facts, warnings(host, facts)) if is_wanted(target.only_if, facts) else None

    if sightings := list(filter(None, for_each(targets, probe))):
        return sightings
    raise no_match(targets)


def probe_tree(root: Path) -> Sighting:
    """The same diagnosis for a copy of /proc and /sys."""
    if not any(os.path.isdir(root / name) for name in ("proc", "sys")):
        raise UsageError(f"{root} has neither proc nor sys in it", "Name the folder that holds the copies.")
    return Sighting(str(root), interpret(collect(str(root)), Settings()))


def programs_in(conditions: Iterable[Condition]) -> list[str]:
    return sorted({c.fact.removeprefix(PROGRAM) for c in conditions if c.fact.startswith(PROGRAM)})


def is_wanted(only_if: Sequence[str], facts: Facts) -> bool:
    return not only_if or any(all_hold(parse(text), facts) for text in only_if)


def warnings(host: Host, facts: Facts) -> tuple[str, ...]:
    return tuple(mismatches(host.guest, facts)) if host.guest else ()


def result_for(error: VerifleetError) -> Result:
    if isinstance(error, HostBlocked):
        return Result.blocked(error.obstacle)
    return Result(Verdict.UNREACHABLE, error.cause, remedy=error.next_step or None)


def no_match(targets: Sequence[Target]) -> UsageError:
    conditions = " or ".join(dict.fromkeys(repr(text) for target in targets for text in target.only_if))
    return UsageError(f"--on {conditions} matches no host", "`verifleet probe` shows their facts.")
