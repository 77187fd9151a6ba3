"""A cell over time, and what else changed between two of its attempts."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from verifleet.records import Attempt, Probe, Run
from verifleet_agent.facts.names import PROGRAM, Facts, Value, lookup
from verifleet_agent.verdicts import Verdict

CellKey = tuple[str, str]  # verifier, host

# The facts that the others mostly follow from.
_LEADING = ("kernel.", "cgroup.", "container", "root", "swap.")


@dataclass(frozen=True, slots=True)
class Observation:
    """An attempt, with the run that it was part of and the facts under which it ran."""

    attempt: Attempt
    run: Run
    probe: Probe | None

    @property
    def key(self) -> CellKey:
        return self.attempt.verifier, self.attempt.host

    @property
    def verdict(self) -> Verdict:
        return self.attempt.verdict

    @property
    def facts(self) -> Facts:
        return self.probe.facts if self.probe else {}


@dataclass(frozen=True, slots=True)
class Difference:
    name: str  # a fact, or "digest" or "subject"
    before: Value
    after: Value


@dataclass(frozen=True, slots=True)
class Entry:
    observation: Observation
    differences: tuple[Difference, ...]  # from the last attempt that saw the host


@dataclass(frozen=True, slots=True)
class Timeline:
    host: str
    entries: tuple[Entry, ...]  # oldest first
    flips: int  # between PASS and FAIL, while nothing else changed

    @property
    def flaky(self) -> bool:
        return self.flips > 0


def is_steady(name: str) -> bool:
    """Whether a fact keeps its value until somebody changes the host."""
    fact = lookup(name)
    return fact is not None and not fact.volatile


def fact_order(name: str) -> tuple[int, str]:
    leading = next((rank for rank, start in enumerate(_LEADING) if name.startswith(start)), len(_LEADING))
    return leading + name.startswith(("has.", PROGRAM)), name


def changed_facts(before: Facts, after: Facts) -> list[Difference]:
    """A fact that only one probe looked for has not been seen to change."""
    names = [name for name, value in before.items() if after.get(name, value) != value and is_steady(name)]
    return [Difference(name, before[name], after[name]) for name in sorted(names, key=fact_order)]


def differences(before: Observation, after: Observation) -> tuple[Difference, ...]:
    labels = (
        Difference("subject", before.run.subject, after.run.subject),
        Difference("digest", before.attempt.digest, after.attempt.digest),
    )
    return (*(d for d in labels if d.before != d.after), *changed_facts(before.facts, after.facts))


def timelines(observations: Iterable[Observation]) -> list[Timeline]:
    """One verifier's attempts, host by host."""
    by_host: dict[str, list[Observation]] = {}
    for observation in sorted(observations, key=lambda o: o.attempt.id):
        by_host.setdefault(observation.attempt.host, []).append(observation)
    return [Timeline(host, _entries(seen), _flips(seen)) for host, seen in sorted(by_host.items())]


def _entries(seen: list[Observation]) -> tuple[Entry, ...]:
    entries = []
    last = None
    for observation in seen:
        comparable = observation.probe is not None and not observation.attempt.imported
        entries.append(Entry(observation, differences(last, observation) if last and comparable else ()))
        last = observation if comparable else last
    return tuple(entries)


def _flips(seen: list[Observation]) -> int:
    measured = [o for o in seen if o.verdict.measured and o.probe and not o.attempt.imported]
    return sum(a.verdict is not b.verdict and not differences(a, b) for a, b in pairwise(measured))
