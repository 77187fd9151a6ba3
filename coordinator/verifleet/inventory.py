"""Hosts, and choosing among them with `--on`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from verifleet.errors import UsageError, suggestion
from verifleet.inputs import parse_conditions
from verifleet.lab.spec import GuestSpec
from verifleet_agent.conditions import Condition, all_hold
from verifleet_agent.facts.names import FACTS, Facts, lookup
from verifleet_agent.messages import Settings

if TYPE_CHECKING:
    from verifleet_agent.worker.broker import Broker

CONNECT_SECONDS = 10.0

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@$-]*)@)?"
    r"(?:\[(?P<bracketed>[0-9A-Fa-f:.]+(?:%\w+)?)\]|(?P<name>\w[\w.+-]*))(?::(?P<port>[0-9]{1,5}))?"
)


@dataclass(frozen=True)
class Address:
    name: str
    user: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _ADDRESS.fullmatch(text.strip())
        if not match or not 0 < int(match["port"] or 22) < 65536:
            raise UsageError(
                f"{text!r} is not an SSH address", "Write [USER@]HOST[:PORT], with an IPv6 host in [ ]."
            )
        return cls(match["name"] or match["bracketed"], match["user"], int(match["port"] or 0) or None)


@dataclass(frozen=True)
class Host:
    """One vantage point. The same machine as root, as a user and in a container is three hosts."""

    name: str
    transport: str
    tags: tuple[str, ...] = ()
    promises: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)
    via: tuple[str, ...] = ()
    python: str | None = None
    state_dir: str | None = None
    connect_timeout: float = CONNECT_SECONDS
    address: Address | None = None
    identity_file: Path | None = None
    known_hosts: Path | None = None
    guest: GuestSpec | None = None
    broker: "Broker | None" = None


@dataclass(frozen=True)
class Selector:
    """One `--on`, or one entry of a policy: names, globs, @tags and conditions that must all hold."""

    text: str
    names: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()

    def admits(self, name: str, tags: Iterable[str]) -> bool:
        """Whether a host could match, before its facts are known."""
        return set(self.tags) <= set(tags) and all(name == n or fnmatchcase(name, n) for n in self.names)

    def matches(self, name: str, tags: Iterable[str], facts: Facts) -> bool:
        return self.admits(name, tags) and all_hold(self.conditions, facts)


@dataclass(frozen=True)
class Target:
    """A chosen host. If it has `only_if`, it takes part only when its facts meet one of those."""

    host: Host
    only_if: tuple[str, ...] = ()


def parse_selector(text: str, host_names: Iterable[str], where: str = "--on") -> Selector:
    known = set(host_names)
    names: list[str] = []
    tags: list[str] = []
    conditions: list[Condition] = []
    for term in [text] if text in known else [part.strip() for part in text.split(",")]:
        if term in known:
            names.append(term)
        elif term.startswith("@"):
            tags.append(term[1:])
        elif not term or re.search(r"^!|[=<>]", term) or lookup(term) or term.startswith("has."):
            conditions += parse_conditions(term, where)
        elif re.search(r"[*?\[@]", term):
            names.append(term)
        else:
            hint = "Add it to the configuration, or write USER@HOST."
            raise UsageError(
                f"{where}: no host or fact is named {term!r}", suggestion(term, {*known, *FACTS}, hint)
            )
    return Selector(text, tuple(names), tuple(tags), tuple(conditions))


def find_host(hosts: Mapping[str, Host], name: str) -> Host | None:
    """A configured host, or the one that `user@host` stands for."""
    if name in hosts:
        return hosts[name]
    if re.match(r"ssh://|[^@,=<>!*?]+@[^,=<>*?]*$", name):
        return Host(name, "ssh", address=Address.parse(name))
    return None


def broker_of(host: Host) -> "Broker":
    if not host.broker:
        raise UsageError(
            f"The Celery host {host.name} has no broker",
            "Set broker at the top of the configuration, or VERIFLEET_BROKER.",
        )
    return host.broker


def select(hosts: Mapping[str, Host], on: Sequence[str]) -> list[Target]:
    """The hosts for repeated `--on` options, in the configuration's order. All of them if there is none."""
    if not hosts and not any(find_host(hosts, text) for text in on):
        raise UsageError("The configuration has no hosts", "Add a [hosts.NAME] table, or use --on USER@HOST.")
    known = dict(hosts)
    only_if: dict[str, list[str]] = {} if on else {name: [""] for name in hosts}
    for text in on:
        if host := find_host(hosts, text):
            known[text] = host
            only_if.setdefault(text, []).append("")
            continue
        selector = parse_selector(text, hosts)
        admitted = [host for host in hosts.values() if selector.admits(host.name, host.tags)]
        if not admitted:
            raise UsageError(f"--on {text!r} matches no host", _hint(selector, hosts))
        for host in admitted:
            only_if.setdefault(host.name, []).append(", ".join(map(str, selector.conditions)))
    for name in only_if:
        if known[name].transport == "celery":
            broker_of(known[name])
    return [
        Target(host, () if "" in only_if[name] else tuple(only_if[name]))
        for name, host in known.items()
        if name in only_if
    ]


def _hint(selector: Selector, hosts: Mapping[str, Host]) -> str:
    if len(selector.names) > 1:
        return 'A comma means "and"; repeat --on to add hosts.'
    if selector.tags:
        tags = {f"@{tag}" for host in hosts.values() for tag in host.tags}
        return f"The tags are {', '.join(sorted(tags))}." if tags else "No host has tags."
    return f"The hosts are {', '.join(list(hosts)[:12])}{', ...' if len(hosts) > 12 else '.'}"
