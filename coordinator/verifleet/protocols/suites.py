"""From the cases of a suite to its own result, the same under every protocol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Tuple

from verifleet.protocols.excerpts import bounded
from verifleet.results.result import Reading, Result
from verifleet_agent.contract.verdicts import Cause, Verdict

MAX_CASES = 10_000
MAX_NAME = 150

Case = Tuple[str, Result]


def skipped(reason: str) -> Result:
    remedy = "Run it on a host that has what the suite asks for"
    return Result(Verdict.BLOCKED, bounded(reason) or "the suite skipped it", Cause.REPORTED, remedy)


def distinct(cases: Iterable[Case], longest: int = MAX_NAME) -> list[Case]:
    """Gives each case a printable name of its own: the second `read` becomes `read #2`."""
    uses: Counter[str] = Counter()
    taken: dict[str, Result] = {}
    for given, result in cases:
        name = base = "".join(c if c.isprintable() else "?" for c in bounded(given, longest))
        while name in taken:
            uses[base] += 1
            name = f"{base} #{uses[base] + 1}"
        taken[name] = result
    return list(taken.items())


def summarize(cases: Sequence[Case], problem: str | None = None) -> Result:
    """`problem` says why the output cannot be taken as the whole."""
    named = {verdict: [name for name, result in cases if result.verdict is verdict] for verdict in Verdict}
    failed, broken = named[Verdict.FAIL], named[Verdict.ERROR]
    counts = tally(len(named[Verdict.PASS]), len(failed), len(named[Verdict.BLOCKED]), len(broken))
    if problem:
        return Result(Verdict.ERROR, bounded(problem), readings=counts if cases else ())
    if failed or broken:
        verdict, names, verb = (
            (Verdict.FAIL, failed, "failed") if failed else (Verdict.ERROR, broken, "broke")
        )
        listed = ", ".join(names[:5]) + (", ..." if names[5:] else "")
        return Result(
            verdict, bounded(f"{len(names)} of {len(cases)} cases {verb}: {listed}"), readings=counts
        )
    if named[Verdict.PASS]:
        passed_over = len(named[Verdict.BLOCKED])
        reason = f"{passed_over} of {len(cases)} cases skipped" if passed_over else None
        return Result(Verdict.PASS, reason, readings=counts)
    reasons = "; ".join(list(dict.fromkeys(str(result.reason) for _, result in cases))[:3])
    return skipped(f"no case ran: {reasons}" if reasons else "the suite has no cases")


def tally(passed: int, failed: int, skipped: int, broken: int) -> tuple[Reading, ...]:
    counts = {"passed": passed, "failed": failed, "skipped": skipped, "broken": broken}
    return tuple(Reading(name, number, "cases") for name, number in counts.items())
