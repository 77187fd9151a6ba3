"""Asking hosts for their facts, without running anything."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import msgspec

from verifleet.errors import Unreachable, UsageError, VerifleetError, unforeseen
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target, is_wanted, no_match
from verifleet.lab.promises import mismatches
from verifleet.results.result import Result
from verifleet.runs.conversation import HostBlocked, open_agent
from verifleet.runs.kernels import Pins
from verifleet.runs.threads import for_each
from verifleet.store import Store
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


def probe_hosts(
    targets: Sequence[Target], needs: Collection[Condition] = (), store: Store | None = None
) -> list[Probed]:
    """Leaves out the hosts whose facts turn out not to match. `needs` say what else to look for.

    A pool's hosts are probed by its runners, which takes the `store`.
    """
    asked = {target.host.name: target.to_probe(needs) for target in targets}
    together = defaultdict(list)
    for host in (target.host for target in targets):
        together[host.pool, host.pool or host.name].append(host)

    def ask(hosts: list[Host], stop: Event) -> list[Probed]:
        if not hosts[0].pool:
            return [probe(hosts[0], asked[hosts[0].name], stop)]
        assert store
        return list(_through_runners(store, hosts, asked, stop))

    found = {each.host: each for group in for_each(list(together.values()), ask) for each in group}
    if answers := [
        answer
        for target in targets
        if (answer := found[target.host.name]).problem or is_wanted(target.only_if, answer.facts)
    ]:
        return answers
    raise no_match(targets)


def probe(host: Host, asked: Sequence[str], stop: Event) -> Probed:
    try:
        with open_agent(host, stop) as agent:
            facts = agent.probe(list(asked)).facts
    except VerifleetError as error:
        return Probed(host.name, problem=result_for(error))
    except Exception as error:
        return Probed(host.name, problem=result_for(unforeseen(error)))
    return Probed(host.name, facts, warnings(host, facts))


def _through_runners(
    store: Store, hosts: Sequence[Host], asked: Mapping[str, Sequence[str]], stop: Event
) -> Iterator[Probed]:
    from verifleet.runs.pools.offers import hand_over
    from verifleet.runs.pools.terms import Terms

    pins, work = Pins(store, travelling=True), []
    for host in hosts:
        try:
            work.append(Terms(pins.with_own_kernel(host, stop), asked=tuple(asked[host.name])))
        except VerifleetError as error:
            yield Probed(host.name, problem=result_for(error))
    for name, ending in hand_over(store, None, work, stop) if work else ():
        if isinstance(ending, bytes):
            yield msgspec.json.decode(ending, type=Probed)
        else:
            yield Probed(name, problem=result_for(ending or Unreachable("the runner gave no answer")))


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
