"""Checking an installation: its configuration, programs, database, broker and hosts."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from verifleet.catalogue import lookup
from verifleet.config import Config
from verifleet.errors import Unreachable, UsageError, VerifleetError
from verifleet.hosts.host import Host, broker_of
from verifleet.hosts.selection import Target
from verifleet.lab import programs, upkeep
from verifleet.nightly import settings
from verifleet.reports.words import count, traits
from verifleet.runs import probing
from verifleet.store.database import Database
from verifleet_agent.contract.conditions import parse_all
from verifleet_agent.worker.broker import Broker
from verifleet_migrations import REVISIONS


class State(StrEnum):
    OK = "ok"
    PROBLEM = "problem"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Check:
    topic: str
    state: State
    detail: str
    remedy: str | None = None


def examine(config: Config, database_url: str, targets: Sequence[Target], *, boot: bool) -> list[Check]:
    """Lab guests are started only with `boot`."""
    transports = {target.host.transport for target in targets}
    checks = [
        _check("verifiers", lambda: f"{count(len(lookup.select(config)), 'verifier')} can be read"),
        _check("database", partial(_database, database_url)),
    ]
    if config.nightly:
        checks.append(_check("nightly", partial(_nightly, config)))
    # Hosts are not tried while what their transport needs is missing: each would only say so again.
    needed: dict[str, tuple[str, Callable[[], str]]] = {
        "ssh": ("ssh programs", _ssh_programs),
        "lab": ("lab programs", partial(_lab_programs, targets)),
    }
    if celery := next((target.host for target in targets if target.host.transport == "celery"), None):
        needed["celery"] = ("broker", partial(_broker, broker_of(celery)))
    skipped = {} if boot else {"lab": "not started without --boot"}
    for transport, (topic, test) in needed.items():
        if transport in transports:
            checks.append(_check(topic, test))
            if checks[-1].state is State.PROBLEM:
                skipped[transport] = f"waits for the {topic}"
    tried = [target for target in targets if target.host.transport not in skipped]
    for host in (target.host for target in targets if target.host.transport in skipped):
        checks.append(Check(f"host {host.name}", State.UNCHECKED, skipped[host.transport] + _saved(host)))
    return [*checks, *_hosts(tried)]


def _check(topic: str, test: Callable[[], str]) -> Check:
    try:
        return Check(topic, State.OK, test())
    except VerifleetError as error:
        return Check(topic, State.PROBLEM, error.cause, error.next_step or None)


def _database(url: str) -> str:
    database = Database(url)
    try:
        revision = database.examine()
    finally:
        database.close()
    if revision == REVISIONS[-1]:
        return f"{database.name} is current"
    return f"{database.name} will be {'upgraded' if revision else 'set up'} at its first use"


def _nightly(config: Config) -> str:
    night = settings.read(config, None)
    return f"{count(len(night.verifiers), 'verifier')} on {count(len(night.targets), 'host')}"


def _ssh_programs() -> str:
    for program in ("ssh", "ssh-keygen"):
        if not shutil.which(program):
            raise UsageError(f"{program} is not installed", "Install OpenSSH's client.")
    return "ssh and ssh-keygen are installed"


def _lab_programs(targets: Sequence[Target]) -> str:
    programs.require_all(target.host.guest.arch for target in targets if target.host.guest)
    return "QEMU and the tools that build guests are installed"


def _broker(broker: Broker) -> str:
    from redis import RedisError

    try:
        with broker.client() as client:
            client.ping()
    except (RedisError, OSError) as error:
        silence = (f"{broker} does not answer: {error}", "Check its URL and that Redis is running.")
        refusal = broker.refusal(error)
        raise Unreachable(*(refusal.args if refusal else silence)) from None
    return f"{broker} answers"


def _saved(host: Host) -> str:
    try:
        return "; its guest is saved" if host.guest and upkeep.readiness(host.guest).saved else ""
    except VerifleetError:
        return ""


def _hosts(targets: Sequence[Target]) -> Iterator[Check]:
    promises = {target.host.name: parse_all(target.host.promises) for target in targets}
    for seen in probing.probe_hosts(targets) if targets else ():
        topic = f"host {seen.host}"
        if seen.problem:
            yield Check(topic, State.PROBLEM, seen.problem.reason or "", seen.problem.remedy)
        elif broken := [str(promise) for promise in promises[seen.host] if not promise.holds(seen.facts)]:
            remedy = "Mend the host, or change its promises."
            yield Check(topic, State.PROBLEM, f"it breaks its promise of {', '.join(broken)}", remedy)
        else:
            summary = ", ".join(filter(None, traits(seen.facts)))
            yield Check(topic, State.OK, "; ".join([summary, *seen.warnings]))
