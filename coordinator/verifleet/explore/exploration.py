"""A whole exploration, and what it amounts to."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from verifleet.explore import generating, shrinking
from verifleet.explore.discrepancies import Discrepancy, Kind, discrepancies_in
from verifleet.explore.explained import Explanation
from verifleet.results.result import Result
from verifleet.results.status import Status


@dataclass(frozen=True)
class Exploration:
    seed: int
    sequences: int
    played: Mapping[str, int]  # by host
    findings: Sequence[Discrepancy]
    explained: Sequence[tuple[Discrepancy, str]]  # with the reason
    unsteady: Sequence[Discrepancy]  # seen once, and not every time since
    problems: Mapping[str, Result]  # by host

    @property
    def doubts(self) -> list[Discrepancy]:
        """A rule that was broken only sometimes may be a race in the kernel, or a host that stalled."""
        return [it for it in self.unsteady if it.kind is Kind.BREAKS_A_RULE]

    @property
    def status(self) -> Status:
        if self.findings or any(problem.faults for problem in self.problems.values()):
            return Status.FAILED
        return Status.NOT_PROVEN if self.problems or self.doubts else Status.GOOD


def explore(
    play: shrinking.Play,
    problems: Mapping[str, Result],
    seed: int,
    count: int,
    explanations: Sequence[Explanation],
    say: Callable[[str], None],
) -> Exploration:
    """`problems` is filled as `play` goes."""
    sequences = [generating.sequence(seed, number) for number in range(count)]
    traces = play(sequences)
    every = [
        it for steps, seen in zip(sequences, traces, strict=True) for it in discrepancies_in(steps, seen)
    ]
    if every:
        say(f"shrinking what was seen (kinds: {len({it.identity for it in every})})")
    found, unsteady = shrinking.shrunk(every, play)
    reasons = [next((each.reason for each in explanations if each.covers(it)), None) for it in found]
    return Exploration(
        seed,
        count,
        Counter(host for seen in traces for host in seen),
        [it for it, reason in zip(found, reasons, strict=True) if not reason],
        [(it, reason) for it, reason in zip(found, reasons, strict=True) if reason],
        [it for it in unsteady if not any(each.covers(it) for each in explanations)],
        problems,
    )
