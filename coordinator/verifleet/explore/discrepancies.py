"""What the hosts' traces of one sequence show: where they differ, and where one breaks a rule."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

from verifleet.explore.generating import Steps


class Kind(StrEnum):
    DIFFERS = "differs"
    BREAKS_A_RULE = "breaks-a-rule"


@dataclass(frozen=True)
class Trace:
    offered: Set[str]  # the host's files and controllers
    answers: Sequence[str | Mapping[str, str]]
    breaches: Sequence[tuple[int, str, str]]


@dataclass(frozen=True)
class Discrepancy:
    kind: Kind
    steps: Steps  # it shows at the last one
    file: str  # that was read; empty if it is about the last step's own answer
    seen: Mapping[str, str]  # by host: its answer, or what it did wrong
    contrast: tuple[str, ...] = ()  # the two answers that it is about

    @property
    def identity(self) -> tuple[object, ...]:
        """What must stay the same while it is shrunk, so that it cannot turn into another."""
        return self.kind, self.file, self.contrast, head(self.steps[-1])

    @property
    def name(self) -> str:
        """Once shrunk, duplicates have the same."""
        if not self.file:
            return f"{head(self.steps[-1])}: {' or '.join(self.contrast) or 'a wrong answer'}"
        causes = [step for step in self.steps if not step.startswith("read")]
        return f"{self.file} after {head(causes[-1])}" if causes else f"{self.file} when new"


def head(step: str) -> str:
    """The step without its cgroup, its process or its value."""
    verb, *words = step.split(" ")
    return f"{verb} {words[1]}" if verb == "write" else verb


def needs(step: str) -> set[str]:
    """The files and controllers without which a host cannot take it."""
    verb, *words = step.split(" ")
    if verb not in ("write", "read") or not words:
        return set()
    return {word[1:] for word in words[2:]} if words[1] == "cgroup.subtree_control" else {words[1]}


def discrepancies_in(steps: Steps, traces: Mapping[str, Trace]) -> Iterator[Discrepancy]:
    breaches: dict[tuple[int, str], dict[str, str]] = {}
    for host, trace in traces.items():
        for index, file, text in trace.breaches:
            breaches.setdefault((index, file), {}).setdefault(host, text)
    for (index, file), seen in breaches.items():
        yield Discrepancy(Kind.BREAKS_A_RULE, steps[: index + 1], file, seen)
    told = {file or head(steps[index]) for index, file in breaches}
    for discrepancy in _differences(steps, traces, 0):
        if (discrepancy.file or head(discrepancy.steps[-1])) not in told:
            yield discrepancy


def _differences(steps: Steps, traces: Mapping[str, Trace], start: int) -> Iterator[Discrepancy]:
    """Hosts are compared only while they have taken the same steps with the same answers."""
    for index, step in list(enumerate(steps))[start:]:
        traces = {h: t for h, t in traces.items() if index < len(t.answers) and needs(step) <= t.offered}
        answers = {host: trace.answers[index] for host, trace in traces.items()}
        readings = {host: answer for host, answer in answers.items() if not isinstance(answer, str)}
        for place in dict.fromkeys(place for reading in readings.values() for place in reading):
            seen = {host: reading[place] for host, reading in readings.items() if place in reading}
            yield from _contrasts((*steps[:index], f"read {place}"), seen)
        said = {host: answer for host, answer in answers.items() if isinstance(answer, str)}
        if len(set(said.values())) > 1:
            yield from _contrasts(steps[: index + 1], said)
            for answer in dict.fromkeys(said.values()):
                yield from _differences(
                    steps, {h: t for h, t in traces.items() if said[h] == answer}, index + 1
                )
            return


def _contrasts(steps: Steps, seen: Mapping[str, str]) -> Iterator[Discrepancy]:
    verb, *words = steps[-1].split(" ")
    for contrast in combinations(sorted(set(seen.values())), 2):
        yield Discrepancy(Kind.DIFFERS, steps, words[1] if verb == "read" else "", seen, contrast)
