"""From what became of a job to a verdict. Each protocol reads the output of a process that exited."""

import signal
from collections.abc import Callable
from dataclasses import replace

from verifleet.protocols import json_record, kernel_health
from verifleet.protocols.evidence import bounded, broke
from verifleet.records import Judgement, Result
from verifleet_agent.messages import Ending, Outcome

_READERS: dict[str, Callable[[Outcome], Judgement]] = {"json": json_record.read}
NAMES = tuple(_READERS)


def judge(outcome: Outcome, protocol: str, timeout: float) -> Judgement:
    judgement = _judge(outcome, protocol, timeout)
    result = judgement.result
    if outcome.notes:
        result = replace(result, notes=(*result.notes, *map(bounded, outcome.notes[:20])))
    if outcome.kernel:
        result = kernel_health.apply(result, outcome.kernel)
    return replace(judgement, result=result)


def _judge(outcome: Outcome, protocol: str, timeout: float) -> Judgement:
    if outcome.ending is Ending.BLOCKED and outcome.obstacle:
        return Judgement(Result.blocked(outcome.obstacle))
    if outcome.ending is Ending.TIMED_OUT:
        return broke(f"timed out after {timeout:g} s, and was killed with all its descendants")
    if outcome.ending is Ending.INTERRUPTED:
        return broke(f"interrupted: {outcome.detail}")
    if outcome.ending is not Ending.EXITED or outcome.status is None:
        return broke(f"could not be started: {outcome.detail}")
    if outcome.status < 0:
        names = {number.value: number.name for number in signal.Signals}
        return broke(f"killed by {names.get(-outcome.status, f'signal {-outcome.status}')}", outcome)
    return _READERS[protocol](outcome)
