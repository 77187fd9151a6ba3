"""From what became of a job to a verdict. Each protocol reads the output of a process that exited.

A packed verifier carries this package, so that it judges as the coordinator does. So it keeps to the standard
library of Python 3.8.
"""

from __future__ import annotations

import re
import signal
from collections.abc import Callable
from dataclasses import replace

from verifleet.protocols import (
    exit_codes,
    gotest,
    json_record,
    junit,
    kernel_health,
    kselftest,
    ktap,
    ltp,
    suites,
)
from verifleet.protocols.excerpts import CRASHED, TIMED_OUT, bounded, broke, output_was_cut
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import MAX_CASES, Ending, Outcome
from verifleet_agent.contract.verdicts import Verdict

_READERS: dict[str, Callable[[Outcome], Judgement]] = {
    "json": json_record.read,
    "exit": exit_codes.read_exit,
    "automake": exit_codes.read_automake,
    "ktap": ktap.read,
    "kselftest": kselftest.read,
    "ltp": ltp.read,
    "ltp-test": ltp.read,
    "gotest": gotest.read,
    "junit": junit.read,
}
NAMES = tuple(_READERS)
SUITES = ("ktap", "kselftest", "ltp", "gotest", "junit")  # those that give rows of their own
LINE_BY_LINE = "ltp"  # its rows are lines of one test
# An agent that does not sift cuts in the middle of a line, which can leave `ok 2` of `not ok 2`.
_AROUND_A_CUT = rb"(?m)^.*\n\[[0-9]+ bytes dropped\]\n.*"


def judge(outcome: Outcome, protocol: str, timeout: float) -> Judgement:
    judgement = _judge(outcome, protocol, timeout)
    if outcome.notes:
        notes = (*judgement.result.notes, *map(bounded, outcome.notes[:20]))
        judgement = replace(judgement, result=replace(judgement.result, notes=notes))
    return kernel_health.apply(judgement, outcome.kernel) if outcome.kernel else judgement


def _judge(outcome: Outcome, protocol: str, timeout: float) -> Judgement:
    if outcome.ending is Ending.BLOCKED and outcome.obstacle:
        return Judgement(Result.blocked(outcome.obstacle))
    mishap = _mishap(outcome, timeout)
    if protocol == "json" and mishap:
        return json_record.cut_short(outcome, mishap)
    if protocol == "ltp-test":
        return Judgement(suites.as_one(_of_suite(outcome, protocol, mishap)))
    if protocol in SUITES:
        return _of_suite(outcome, protocol, mishap)
    return mishap or _READERS[protocol](outcome)


def _of_suite(outcome: Outcome, protocol: str, mishap: Judgement | None) -> Judgement:
    """The cases that it did report were measured, whatever then became of the suite."""
    if outcome.lost_results is None and outcome.stdout_dropped:
        mishap = mishap or output_was_cut()
        outcome = replace(outcome, stdout=re.sub(_AROUND_A_CUT, b"", outcome.stdout))
    found = _READERS[protocol](outcome)
    if outcome.lost_results or len(found.cases) > MAX_CASES:
        mishap = mishap or broke(f"reported more than the limit of {MAX_CASES} cases, or of their size")
    past_the_limit = (case for case in found.cases[MAX_CASES:] if case[1].verdict is not Verdict.PASS)
    # A case named `a/b` could otherwise share a row with `b` nested in `a`.
    cases = suites.distinct([*found.cases[:MAX_CASES], *past_the_limit], suites.MAX_QUALIFIED_NAME)
    result = mishap.result if mishap else _minding_a_crash(found, outcome.status or 0)
    if not any(case.failures for _, case in cases):
        result = suites.in_its_own_right(result)
    return Judgement(result, tuple(cases))


def _minding_a_crash(suite: Judgement, status: int) -> Result:
    """A failed case explains an exit code of 1, or one that counts the failures, but not a crash."""
    result = suite.result
    if result.verdict is not Verdict.FAIL or result.unfinished or status < CRASHED:
        return result
    if status == sum(case.verdict is Verdict.FAIL for _, case in suite.cases):
        return result
    return suites.ended_early(result, f"it exited {status}")


def _mishap(outcome: Outcome, timeout: float) -> Judgement | None:
    if outcome.ending is Ending.TIMED_OUT:
        return broke(f"{TIMED_OUT} after {timeout:g} s, and was killed with all its descendants")
    if outcome.ending is Ending.INTERRUPTED:
        return broke(f"interrupted: {outcome.detail}")
    if outcome.ending is not Ending.EXITED or outcome.status is None:
        return broke(f"could not be started: {outcome.detail}")
    if outcome.status < 0:
        names = {number.value: number.name for number in signal.Signals}
        return broke(f"killed by {names.get(-outcome.status, f'signal {-outcome.status}')}", outcome)
    return None
