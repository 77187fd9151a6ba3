"""Choosing among hosts with `--on`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from verifleet.errors import UsageError, suggestion
from verifleet.hosts import definitions
from verifleet.hosts.host import Host, broker_of, find_host
from verifleet.inputs import parse_conditions
from verifleet.lab import grid
from verifleet_agent.contract.conditions import Condition, all_hold, alternatives, facts_in, parse, parse_all
from verifleet_agent.contract.facts import FACTS, Facts, lookup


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
    asked: tuple[str, ...] = ()  # facts for its probe to look for, though no need or condition names them

    def to_probe(self, needs: Iterable[Condition]) -> list[str]:
        """Raises UsageError for a fact that the configuration should define, and does not."""
        names = {*self.asked, *facts_in([*needs, *parse_all((*self.only_if, *self.host.promises))])}
        definitions.require(self.host.definitions, sorted(names))
        return sorted(names)


def parse_selector(text: str, host_names: Iterable[str], where: str = "--on") -> Selector:
    known = set(host_names)
    names: list[str] = []
    tags: list[str] = []
    conditions: list[Condition] = []
    for term in [text] if text in known else [part.strip() for part in text.split(",")]:
        if term in known:
            names.append(term)
        elif "|" in term and (other := _host_among(alternatives(term), known)):
            raise UsageError(
                f"{where}: | joins conditions, and {other!r} is none",
                "For several hosts, repeat it or use a glob.",
            )
        elif term.startswith("@"):
            tags.append(term[1:])
        elif not term or re.search(r"^!|[=<>|]", term) or lookup(term) or term.startswith("has."):
            conditions += parse_conditions(term, where)
        elif re.search(r"[*?\[@]", term):
            names.append(term)
        else:
            hint = "Add it to the configuration, or write USER@HOST."
            raise UsageError(
                f"{where}: no host or fact is named {term!r}", suggestion(term, {*known, *FACTS}, hint)
            )
    return Selector(text, tuple(names), tuple(tags), tuple(conditions))


def _host_among(words: Iterable[str], known: Collection[str]) -> str | None:
    return next((word for word in words if word in known or word.startswith("@")), None)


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
        if problem := known[name].unusable:
            raise UsageError(problem.cause, f"{problem.next_step} Or choose other hosts with --on.")
        if known[name].needs_a_broker:
            broker_of(known[name])
    return [
        Target(host, () if "" in only_if[name] else tuple(only_if[name]))
        for name, host in known.items()
        if name in only_if
    ]


def in_the_lab(targets: Sequence[Target], kernel: str | None, *, keep_failed: bool) -> list[Target]:
    """As --kernel and --keep-failed change them."""
    real = [target.host.name for target in targets if not target.host.guest]
    if kernel is not None and real:
        raise UsageError(
            f"--kernel is for lab hosts, and {real[0]} would run on its own kernel",
            "Choose lab hosts with --on.",
        )
    if keep_failed and len(real) == len(targets):
        raise UsageError("--keep-failed keeps lab guests, and no chosen host is one", "Leave it out.")
    changed = []
    for target in targets:
        host = replace(target.host, keep_failed=keep_failed)
        if host.guest and kernel is not None:
            guest = grid.with_kernel(host.guest, kernel, "--kernel")
            host = replace(host.with_guest(guest), other_kernel=guest != host.guest)
        changed.append(replace(target, host=host))
    return changed


def without_runners(targets: Sequence[Target], command: str) -> list[Target]:
    """For a command that stores no runs, and so has no runners. A lab guest is the same on any machine."""
    if host := next((target.host for target in targets if target.host.pool and not target.host.guest), None):
        raise UsageError(
            f"{command} does not go through runners, and {host.name} is in the pool {host.pool}",
            "Choose other hosts with --on, or run it where they can be reached, with no pool set.",
        )
    return [replace(target, host=replace(target.host, pool=None)) for target in targets]


def _hint(selector: Selector, hosts: Mapping[str, Host]) -> str:
    if len(selector.names) > 1:
        return 'A comma means "and"; repeat --on to add hosts.'
    if selector.tags:
        tags = {f"@{tag}" for host in hosts.values() for tag in host.tags}
        return f"The tags are {', '.join(sorted(tags))}." if tags else "No host has tags."
    return f"The hosts are {', '.join(list(hosts)[:12])}{', ...' if len(hosts) > 12 else '.'}"


def is_wanted(only_if: Sequence[str], facts: Facts) -> bool:
    return not only_if or any(all_hold(parse(text), facts) for text in only_if)


def no_match(targets: Sequence[Target]) -> UsageError:
    conditions = " or ".join(dict.fromkeys(repr(text) for target in targets for text in target.only_if))
    return UsageError(f"--on {conditions} matches no host", "`verifleet probe` shows their facts.")
