"""The `kselftest` protocol: one of the kernel's selftests. Its exit code counts, and so does any KTAP."""

from __future__ import annotations

import re
from dataclasses import replace

from verifleet.protocols import console, exit_codes, ktap, suites
from verifleet.protocols.excerpts import broke, joined
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Verdict

_FAIL, _XFAIL, _XPASS, _SKIP = 1, 2, 3, 4
_SIGNALLED = range(129, 193)  # as a shell passes it on
_SAYS_SKIP = re.compile(r"(?i)\bskip")
_SAYS_ONLY_SKIP = re.compile(r"[#\s]*(?:\[ ?SKIP(?:PED)? ?\]|SKIP(?:PED)?\b)")


def read(outcome: Outcome) -> Judgement:
    if not ktap.has_results(outcome):
        return _by_exit_code(outcome)
    # The kernel's runner takes any such code for a failure, and a test need not name the case.
    fails = outcome.status in (_FAIL, _XPASS)
    found = ktap.read(replace(outcome, status=0) if fails or outcome.status == _SKIP else outcome)
    if outcome.status == _SKIP:
        as_skip = ktap.read(outcome)
        if as_skip.result.verdict is Verdict.BLOCKED:
            return as_skip
        found = as_skip if found.result.verdict is Verdict.ERROR else found
    if (fails or outcome.status == _SKIP) and found.result.verdict in (Verdict.PASS, Verdict.BLOCKED):
        return replace(found, result=_by_exit_code(outcome).result)
    return found


def _by_exit_code(outcome: Outcome) -> Judgement:
    status = outcome.status or 0
    lines = [line for stream in (outcome.stdout, outcome.stderr) for line in console.lines_of(stream) if line]
    if status == _SKIP or (not status and lines and _only_skips(lines)):
        said = next(filter(_SAYS_SKIP.search, reversed(lines)), None) or "".join(lines[-1:])
        return Judgement(suites.skipped(said.strip("# \t")))
    if status in _SIGNALLED or "Traceback (most recent call last):" in lines:
        return broke(f"exited {status}, after a crash", outcome)
    if status == _XPASS:
        return Judgement(Result(Verdict.FAIL, joined("exited 3, an unexpected pass", "".join(lines[-1:]))))
    if status != _XFAIL:
        return exit_codes.read_exit(outcome)
    # A shell exits 2 on a syntax error too, and so does a script that counts its failures.
    text = "\n".join(lines).lower()
    if re.search("xfail|expected fail", text) or not (outcome.stderr.strip() or "fail" in text):
        return Judgement(Result(Verdict.PASS, "failed, as the suite expects"))
    return broke("exited 2, which marks an expected failure, but its output tells of other trouble", outcome)


def _only_skips(lines: list[str]) -> bool:
    """Many a script gives up with `echo SKIP; exit 0`."""
    has_passed = any(re.search(r"(?i)\b(?:pass(?:ed)?|ok)\b", line) for line in lines[:-1])
    return bool(_SAYS_ONLY_SKIP.match(lines[-1])) and not has_passed
