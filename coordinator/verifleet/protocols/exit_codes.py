"""The `exit` and `automake` protocols, under which the exit code is all that a program says."""

from __future__ import annotations

from verifleet.protocols import console, suites
from verifleet.protocols.excerpts import bounded, broke, joined
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Verdict

_SKIP, _HARD_ERROR = 77, 99
# A shell's words for a command that it could not run, and so for a test that never began.
_NOT_RUN = (126, 127)


def read_exit(outcome: Outcome) -> Judgement:
    if outcome.status == 0:
        return Judgement(Result(Verdict.PASS))
    if outcome.status in _NOT_RUN:
        return broke(f"exited {outcome.status}, so a command could not be run", outcome)
    reason = joined(f"exited {outcome.status}", _last_words(outcome))
    return Judgement(Result(Verdict.FAIL, reason))


def read_automake(outcome: Outcome) -> Judgement:
    if outcome.status == _SKIP:
        return Judgement(suites.skipped(_last_words(outcome)))
    if outcome.status == _HARD_ERROR:
        return broke(f"exited {_HARD_ERROR}, a hard error", outcome)
    return read_exit(outcome)


def _last_words(outcome: Outcome) -> str:
    lines = [*console.lines_of(outcome.stdout[-4096:]), *console.lines_of(outcome.stderr[-4096:])]
    return bounded(next(filter(None, reversed(lines)), ""), 300)
