"""From many discrepancies to a few findings, each of which needs all its steps and shows every time.

A round trip to the hosts costs far more than a sequence, so each round tries something for each of them.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence

from verifleet.explore.discrepancies import Discrepancy, Trace, discrepancies_in
from verifleet.explore.generating import Steps

Play = Callable[[Sequence[Steps]], Sequence[Mapping[str, Trace]]]  # each sequence's traces, by host
# It asks for sequences to be played, and is told for each the same discrepancy, if that showed.
_Shrinking = Generator[Sequence[Steps], Sequence[Discrepancy | None], Discrepancy | None]

_CONFIRMATIONS = 3


def shrunk(discrepancies: Iterable[Discrepancy], play: Play) -> tuple[list[Discrepancy], list[Discrepancy]]:
    """The findings, and the discrepancies that did not show again."""
    shortest = {it.identity: it for it in sorted(discrepancies, key=_length, reverse=True)}
    begun = ((it, _shrink(it)) for it in shortest.values())
    at_work = [(it, work, next(work)) for it, work in begun]
    steady: list[Discrepancy] = []
    unsteady: list[Discrepancy] = []
    while at_work:
        traces = iter(play([steps for _, _, wanted in at_work for steps in wanted]))
        told, at_work = at_work, []
        for it, work, wanted in told:
            try:
                at_work.append((it, work, work.send([_again(it, steps, next(traces)) for steps in wanted])))
            except StopIteration as end:
                (steady if end.value else unsteady).append(end.value or it)
    merged = {(it.kind, it.name): it for it in sorted(steady, key=_length, reverse=True)}
    return [merged[key] for key in sorted(merged)], unsteady


def _shrink(discrepancy: Discrepancy) -> _Shrinking:
    while len(discrepancy.steps) > 1:
        steps = discrepancy.steps
        singly = yield [_without(steps, [index]) for index in range(len(steps) - 1)]
        if not (needless := [index for index, found in enumerate(singly) if found]):
            break
        # Two steps may each be needless only while the other stays, so runs of them are tried as well.
        runs = [needless[:count] for count in range(2, len(needless) + 1)]
        runs += [needless[count:] for count in range(1, len(needless) - 1)]
        together = (yield [_without(steps, run) for run in runs]) if runs else []
        discrepancy = min(filter(None, [*singly, *together]), key=_length)
    repeats = yield [discrepancy.steps] * _CONFIRMATIONS
    return discrepancy if all(found and found.seen == discrepancy.seen for found in repeats) else None


def _again(discrepancy: Discrepancy, steps: Steps, traces: Mapping[str, Trace]) -> Discrepancy | None:
    return next((it for it in discrepancies_in(steps, traces) if it.identity == discrepancy.identity), None)


def _without(steps: Steps, indexes: Sequence[int]) -> Steps:
    return tuple(step for index, step in enumerate(steps) if index not in indexes)


def _length(discrepancy: Discrepancy) -> tuple[int, Steps]:
    return len(discrepancy.steps), discrepancy.steps
