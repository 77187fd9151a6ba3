"""From many signs to a few findings, each of which needs all its steps and shows every time.

A round trip to the hosts costs far more than a sequence, so each round tries something for every sign.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence

from verifleet.explore.generating import Steps
from verifleet.explore.signs import Sign, Trace, signs_in

Play = Callable[[Sequence[Steps]], Sequence[Mapping[str, Trace]]]  # each sequence's traces, by host
# It asks for sequences to be played, and is told for each the same sign, if that showed.
_Shrinking = Generator[Sequence[Steps], Sequence[Sign | None], Sign | None]

_CONFIRMATIONS = 3


def shrunk(signs: Iterable[Sign], play: Play) -> tuple[list[Sign], list[Sign]]:
    """The findings, and the signs that did not show again."""
    shortest = {sign.identity: sign for sign in sorted(signs, key=_length, reverse=True)}
    begun = ((sign, _shrink(sign)) for sign in shortest.values())
    at_work = [(sign, work, next(work)) for sign, work in begun]
    steady: list[Sign] = []
    unsteady: list[Sign] = []
    while at_work:
        traces = iter(play([steps for _, _, wanted in at_work for steps in wanted]))
        told, at_work = at_work, []
        for sign, work, wanted in told:
            try:
                at_work.append(
                    (sign, work, work.send([_again(sign, steps, next(traces)) for steps in wanted]))
                )
            except StopIteration as end:
                (steady if end.value else unsteady).append(end.value or sign)
    merged = {(sign.kind, sign.name): sign for sign in sorted(steady, key=_length, reverse=True)}
    return [merged[key] for key in sorted(merged)], unsteady


def _shrink(sign: Sign) -> _Shrinking:
    while len(sign.steps) > 1:
        steps = sign.steps
        singly = yield [_without(steps, [index]) for index in range(len(steps) - 1)]
        if not (needless := [index for index, found in enumerate(singly) if found]):
            break
        # Two steps may each be needless only while the other stays, so runs of them are tried as well.
        runs = [needless[:count] for count in range(2, len(needless) + 1)]
        runs += [needless[count:] for count in range(1, len(needless) - 1)]
        together = (yield [_without(steps, run) for run in runs]) if runs else []
        sign = min(filter(None, [*singly, *together]), key=_length)
    repeats = yield [sign.steps] * _CONFIRMATIONS
    return sign if all(found and found.seen == sign.seen for found in repeats) else None


def _again(sign: Sign, steps: Steps, traces: Mapping[str, Trace]) -> Sign | None:
    return next((found for found in signs_in(steps, traces) if found.identity == sign.identity), None)


def _without(steps: Steps, indexes: Sequence[int]) -> Steps:
    return tuple(step for index, step in enumerate(steps) if index not in indexes)


def _length(sign: Sign) -> tuple[int, Steps]:
    return len(sign.steps), sign.steps
