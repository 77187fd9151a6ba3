"""Checking an installation: its configuration, programs, database, broker, runners and hosts."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from verifleet.catalogue import lookup
from verifleet.config import Config
from verifleet.errors import StoreError, Unreachable, UsageError, VerifleetError
from verifleet.hosts.host import Host, broker_of
from verifleet.hosts.selection import Target
from verifleet.lab import programs, upkeep
from verifleet.nightly import settings
from verifleet.reports.words import count, traits
from verifleet.runs import probing
from verifleet.runs.pools import liveness, terms
from verifleet.store import Store
from verifleet.store.database import Database
from verifleet.store.leases import Presence
from verifleet_agent.contract.conditions import parse_all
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
    own = [target for target in targets if not target.host.pool]
    checks = [
        _check("verifiers", lambda: f"{count(len(lookup.select(config)), 'verifier')} can be read"),
        _check("database", partial(_database, database_url)),
    ]
    if config.nightly:
        checks.append(_check("nightly", partial(_nightly, config)))
    # Hosts are not tried while what they need is missing: each would only say so again.
    skipped = {} if boot else {t.host.name: "not started without --boot" for t in targets if t.host.guest}

    def require(topic: str, test: Callable[[Sequence[Target]], str], users: Sequence[Target]) -> None:
        if users:
            checks.append(_check(topic, partial(test, users)))
            if checks[-1].state is State.PROBLEM:
                skipped.update({target.host.name: f"waits for the {topic}" for target in users})

    require("ssh programs", _ssh_programs, [target for target in own if target.host.transport == "ssh"])
    require("lab programs", _lab_programs, [target for target in own if target.host.guest])
    require("broker", _broker, [target for target in targets if target.host.needs_a_broker])
    with _if_current(database_url) as store:
        present = store.leases.present() if store else []
        pools = dict.fromkeys(filter(None, (target.host.pool for target in targets)))
        # A runner that is dead or outdated is a problem only for those who use its pool.
        for each in (each for each in present if not liveness.is_replaced(each, present)):
            if (check := _runner(each)).state is State.OK or each.member.pool in pools:
                checks.append(check)
        for pool in pools:
            require(
                f"pool {pool}", partial(_pool, pool, present), [t for t in targets if t.host.pool == pool]
            )
        for host in (target.host for target in targets if target.host.name in skipped):
            checks.append(Check(f"host {host.name}", State.UNCHECKED, skipped[host.name] + _saved(host)))
        return [*checks, *_hosts([target for target in targets if target.host.name not in skipped], store)]


@contextmanager
def _if_current(url: str) -> Iterator[Store | None]:
    """The store, if its schema is current. If not, no runner uses it: each upgrades it as it starts."""
    with ExitStack() as stack:
        store = None
        with suppress(StoreError):  # which has a check of its own
            database = stack.enter_context(closing(Database(url)))
            store = Store(database) if database.examine() == REVISIONS[-1] else None
        yield store


def _runner(seen: Presence) -> Check:
    runner, topic = seen.member, f"runner {seen.member.name}"
    if seen.is_overdue:
        detail = f"of the pool {runner.pool}, dead: last heard from {seen.silence:.0f} s ago"
        return Check(topic, State.PROBLEM, detail, "Read its log, and start it again.")
    if other := liveness.obstacle(runner.pool, terms.release(), [seen]):
        return Check(topic, State.PROBLEM, other.cause, other.next_step)
    return Check(topic, State.OK, f"serves the pool {runner.pool}, with {count(seen.holds, 'host')} in hand")


def _pool(pool: str, present: Sequence[Presence], targets: Sequence[Target]) -> str:
    members = [each for each in present if each.member.pool == pool]
    if problem := liveness.obstacle(pool, terms.release(), members):
        raise problem
    able = [each for each in members if not liveness.obstacle(pool, terms.release(), [each])]
    return f"{count(len(able), 'runner')} for {count(len(targets), 'host')}"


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


def _ssh_programs(targets: Sequence[Target]) -> str:
    for program in ("ssh", "ssh-keygen"):
        if not shutil.which(program):
            raise UsageError(f"{program} is not installed", "Install OpenSSH's client.")
    return "ssh and ssh-keygen are installed"


def _lab_programs(targets: Sequence[Target]) -> str:
    programs.require_all(target.host.guest.arch for target in targets if target.host.guest)
    return "QEMU and the tools that build guests are installed"


def _broker(targets: Sequence[Target]) -> str:
    from redis import RedisError

    broker = broker_of(targets[0].host)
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
        return (
            "; its guest is saved"
            if host.guest and not host.pool and upkeep.readiness(host.guest).saved
            else ""
        )
    except VerifleetError:
        return ""


def _hosts(targets: Sequence[Target], store: Store | None) -> Iterator[Check]:
    promises = {target.host.name: parse_all(target.host.promises) for target in targets}
    for seen in probing.probe_hosts(targets, (), store) if targets else ():
        topic = f"host {seen.host}"
        if seen.problem:
            yield Check(topic, State.PROBLEM, seen.problem.reason or "", seen.problem.remedy)
        elif broken := [str(promise) for promise in promises[seen.host] if not promise.holds(seen.facts)]:
            remedy = "Mend the host, or change its promises."
            yield Check(topic, State.PROBLEM, f"it breaks its promise of {', '.join(broken)}", remedy)
        else:
            summary = ", ".join(filter(None, traits(seen.facts)))
            yield Check(topic, State.OK, "; ".join([summary, *seen.warnings]))
