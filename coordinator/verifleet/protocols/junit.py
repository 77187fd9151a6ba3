"""The `junit` protocol: a row for each test case in the report that the agent read."""

from __future__ import annotations

import re

from verifleet.protocols import suites
from verifleet.protocols.excerpts import bounded, broke
from verifleet.results.result import Judgement, Result
from verifleet.results.text import decode
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Verdict

_PYTEST_FOUND_NONE = 5
_PYTEST_STOPPED = re.compile(r"(?m)^(?:\x1b\[[0-9;]*m)*!+ (.+) !+(?:\x1b\[[0-9;]*m)*$")


def read(outcome: Outcome) -> Judgement:
    if outcome.report is None:
        return broke("the host's agent read no report; upgrade it")
    report, status = outcome.report, outcome.status
    cases = suites.distinct(
        ((name, _result(ending, said)) for name, ending, said in report.cases), suites.MAX_QUALIFIED_NAME
    )
    result = suites.summarize(cases, report.problem)
    complains = status and (cases or status != _PYTEST_FOUND_NONE)
    if report.problem and not cases:
        result = broke(f"exited {status}, and {report.problem}", outcome).result
    elif result.verdict in (Verdict.PASS, Verdict.BLOCKED) and complains:
        result = broke(f"reported no failure, but exited {status}", outcome).result
    elif result.verdict is Verdict.FAIL and (banner := _PYTEST_STOPPED.search(_last_lines(outcome.stdout))):
        # Its exit code cannot tell: that is 1 after --maxfail, and `make` turns any into 2.
        result = suites.ended_early(result, f"pytest ended early: {banner[1]}")
    return Judgement(result, tuple(cases))


def _last_lines(output: bytes) -> str:
    return "\n".join(decode(output[-2000:], "replace").splitlines()[-6:])


def _result(ending: str, said: str) -> Result:
    if ending == "skipped":
        return suites.skipped(said)
    if ending == "failure":
        return suites.in_its_own_right(Result(Verdict.FAIL, bounded(said)))
    return Result(Verdict.ERROR, bounded(said)) if ending else suites.PASSED
