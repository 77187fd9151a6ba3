"""The JSON report of kirk, LTP's runner: a row for each test. It is only ever imported."""

from __future__ import annotations

import json
from typing import Any

from verifleet.protocols import ltp, suites
from verifleet.protocols.excerpts import bounded
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Ending, Outcome
from verifleet_agent.contract.verdicts import Verdict

_STATUSES = {"pass": Verdict.PASS, "conf": Verdict.BLOCKED, "fail": Verdict.FAIL}
_BEST_FIRST = (Verdict.PASS, Verdict.BLOCKED, Verdict.ERROR, Verdict.FAIL)


def read(text: str) -> Judgement | None:
    """None for any other text."""
    try:
        entries = json.loads(text)["results"]
        cases = suites.distinct([(str(entry["test_fqn"]), _result(entry)) for entry in entries])
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return Judgement(suites.summarize(cases), tuple(cases)) if cases else None


def _result(entry: dict[str, Any]) -> Result:
    """The worse of what kirk concluded and what it recorded: it goes by the exit code alone."""
    test = entry["test"]
    stated = _STATUSES.get(entry["status"], Verdict.ERROR)
    status = int((test.get("retval") or [0])[0])
    if status in (126, 127):  # the shell could not start it, which kirk counts as a failure
        stated = Verdict.ERROR
    elif test.get("failed"):
        stated = Verdict.FAIL
    elif stated is not Verdict.FAIL and (test.get("broken") or test.get("warnings")):
        stated = Verdict.ERROR
    log = str(test.get("log", "")).encode(errors="replace")
    logged = ltp.read(Outcome(0, 0, Ending.EXITED, status, log))
    own = suites.as_one(logged)
    if logged.cases and _BEST_FIRST.index(own.verdict) >= _BEST_FIRST.index(stated):
        return own
    if stated is Verdict.PASS:
        return suites.PASSED
    reason = bounded(f"kirk says {entry['status']}, with exit code {status}")
    return suites.skipped(reason) if stated is Verdict.BLOCKED else Result(stated, reason)
