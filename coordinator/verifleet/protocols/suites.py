"""From the cases of a suite to its own result, the same under every protocol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Tuple

from verifleet.protocols.excerpts import bounded
from verifleet.results.result import Failure, Judgement, Reading, Result
from verifleet_agent.contract.verdicts import Cause, Verdict

MAX_NAME = 150
MAX_QUALIFIED_NAME = 400  # with its parents, its package or its class
PASSED = Result(Verdict.PASS)  # shared, since there may be very many
_MAX_FAILURES = 200

Case = Tuple[str, Result]


def skipped(reason: str) -> Result:
    remedy = "Run it on a host that has what the suite asks for"
    return Result(Verdict.BLOCKED, bounded(reason) or "the suite skipped it", Cause.REPORTED, remedy)


def in_its_own_right(result: Result) -> Result:
    """For one whose failures do not come from other cases."""
    return replace(result, failures=tuple(replace(failure, own=True) for failure in result.failures))


def distinct(cases: Iterable[Case], longest: int = MAX_NAME) -> list[Case]:
    """Gives each case a printable name of its own: the second `read` becomes `read #2`."""
    uses: Counter[str] = Counter()
    taken: dict[str, Result] = {}
    for given, result in cases:
        name = base = _printable(bounded(given, longest))
        while name in taken:
            uses[base] += 1
            name = f"{base} #{uses[base] + 1}"
        taken[name] = result
    return list(taken.items())


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def as_one(judgement: Judgement) -> Result:
    """With no rows for its cases. Each of their failures is one of its own, for waivers to match."""
    result = judgement.result
    texts = list(dict.fromkeys(f.text for _, case in judgement.cases for f in case.failures))
    if not texts:
        return result
    if texts[_MAX_FAILURES:]:
        texts[_MAX_FAILURES:] = [f"{len(texts) - _MAX_FAILURES} more failures"]
    if result.verdict is Verdict.FAIL:
        return replace(result, failures=tuple(map(Failure, texts)))
    return result.failing(tuple(map(Failure, texts)), bounded(f"{texts[0]}; then {result.reason}"))


def summarize(cases: Sequence[Case], problem: str | None = None) -> Result:
    """`problem` says why the output cannot be taken as the whole."""
    named = {verdict: [name for name, result in cases if result.verdict is verdict] for verdict in Verdict}
    failed, broken = named[Verdict.FAIL], named[Verdict.ERROR]
    counts = tally(len(named[Verdict.PASS]), len(failed), len(named[Verdict.BLOCKED]), len(broken))
    if problem:
        return Result(Verdict.ERROR, bounded(problem), readings=counts if cases else ())

    def those_that(verb: str, names: Sequence[str]) -> str:
        listed = ", ".join(names[:5]) + (", ..." if names[5:] else "")
        return bounded(f"{len(names)} of {len(cases)} cases {verb}: {listed}")

    if failed:
        result = Result(Verdict.FAIL, those_that("failed", failed), readings=counts)
        if broke := [name for name, case in cases if case.apart_from_failures is Verdict.ERROR]:
            both = bounded(f"{result.reason}; {those_that('broke', broke)}")
            return replace(result, reason=both, unfinished=Verdict.ERROR)
        return result
    if broken:
        return Result(Verdict.ERROR, those_that("broke", broken), readings=counts)
    if named[Verdict.PASS]:
        passed_over = len(named[Verdict.BLOCKED])
        reason = f"{passed_over} of {len(cases)} cases skipped" if passed_over else None
        return Result(Verdict.PASS, reason, readings=counts)
    reasons = "; ".join(list(dict.fromkeys(str(result.reason) for _, result in cases))[:3])
    return skipped(f"no case ran: {reasons}" if reasons else "the suite has no cases")


def tally(passed: int, failed: int, skipped: int, broken: int) -> tuple[Reading, ...]:
    counts = {"passed": passed, "failed": failed, "skipped": skipped, "broken": broken}
    return tuple(Reading(name, number, "cases") for name, number in counts.items())


def ended_early(failed: Result, how: str) -> Result:
    """What the suite never reached is unmeasured, so a waiver of its failures does not cover it."""
    return replace(failed, reason=bounded(f"{failed.reason}; then {how}"), unfinished=Verdict.ERROR)
