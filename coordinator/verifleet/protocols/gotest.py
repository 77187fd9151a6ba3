"""The `gotest` protocol: the events of `go test -json`, with a row for each test and subtest."""

from __future__ import annotations

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from verifleet.protocols import console, suites
from verifleet.protocols.excerpts import bounded, broke, joined
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.messages import Outcome
from verifleet_agent.contract.verdicts import Cause, Verdict

_FRAME = re.compile(r"=== [A-Z]+ |--- [A-Z]+: |(?:PASS|FAIL)$|(?:ok|FAIL|\?) *\t|exit status [0-9]+$|# ")
_CRASH = re.compile(r"panic: |fatal error: |SIG[A-Z]+: ")
_TIMED_OUT = "panic: test timed out"
# Before Go 1.24 this line is plain text among the events.
_NOT_BUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_LINES = 10
_REPLAYED = Result(
    Verdict.BLOCKED, "Go replayed a cached result", Cause.REPORTED, "Add -count=1 to the command"
)


class _Event(NamedTuple):
    action: str
    package: str
    test: str = ""
    output: str = ""


class _Package:
    def __init__(self) -> None:
        self.said: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_LINES))  # by test; "" is its own
        self.running: set[str] = set()
        self.ended: list[suites.Case] = []
        self.ending = self.crash = ""
        self.is_cached = False

    def take(self, event: _Event) -> None:
        text = event.output.strip()
        if event.action in ("pass", "fail", "skip") and event.test:
            self.running.discard(event.test)
            self.ended.append((event.test, _result(event.action, "; ".join(self.said.pop(event.test, ())))))
        elif event.action in ("pass", "fail", "skip"):
            self.ending = "fail" if self.ending == "fail" else event.action
        elif event.action == "run" and not event.test.startswith("Benchmark"):  # which have no ending
            self.running.add(event.test)
        elif text.startswith("ok ") and "\t(cached)" in text and not event.test:
            self.is_cached = True
        elif text and not self.crash and not _FRAME.match(text):  # a crash is followed by its stack
            self.said[event.test].append(bounded(text))
            self.crash = text if _CRASH.match(event.output) else ""

    def cases(self) -> list[suites.Case]:
        unended = Result(Verdict.ERROR, joined("it never ended", self.crash))
        cases = [*self.ended, *((test, unended) for test in sorted(self.running))]
        if self.is_cached:
            return [(test, _REPLAYED if r.verdict is Verdict.PASS else r) for test, r in cases]
        below: dict[str, set[Verdict]] = defaultdict(set)
        for position, (test, result) in enumerate(cases):  # subtests end before their parent
            if result.verdict is Verdict.PASS and below.pop(test, None) == {Verdict.BLOCKED}:
                cases[position] = test, suites.skipped("all its subtests were skipped")
            below[test.rpartition("/")[0]].add(cases[position][1].verdict)
        return cases

    def problem(self, cases: list[suites.Case]) -> str | None:
        if not self.ending:
            return joined("was cut short", self.crash) if cases or self.crash else None
        if self.ending == "fail" and self.crash:
            return joined("crashed, so later tests never ran", self.crash)
        if self.ending == "fail" and not any(result.failures for _, result in cases):
            return joined("failed outside its tests", "; ".join(self.said[""]))
        return None


def read(outcome: Outcome) -> Judgement:
    packages: dict[str, _Package] = defaultdict(_Package)
    for event in _events(outcome.stdout):
        packages[event.package].take(event)
    if not packages:
        return broke(f"exited {outcome.status} and printed no events of `go test -json`", outcome)
    named: list[suites.Case] = []
    problems = []
    for name, package in packages.items():
        own = package.cases()
        named += ((f"{name}.{test}" if name else test, result) for test, result in own)
        if problem := package.problem(own):
            problems.append(f"the package {name} {problem}")
    cases = suites.distinct(named, suites.MAX_QUALIFIED_NAME)
    result = suites.summarize(cases)
    if problems and result.verdict is Verdict.FAIL:
        reason = bounded(f"{result.reason}; {problems[0]}")
        result = replace(result, reason=reason, unfinished=Verdict.ERROR)
    elif problems:
        result = replace(broke(bounded(problems[0]), outcome).result, readings=result.readings)
    elif outcome.status and result.verdict in (Verdict.PASS, Verdict.BLOCKED):
        result = broke(f"reported no failure, but exited {outcome.status}", outcome).result
    return Judgement(result, tuple(cases))


def has_events(output: bytes) -> bool:
    return any(_events(output))


def _events(output: bytes) -> Iterator[_Event]:
    for line in console.lines_of(output):
        if not_built := _NOT_BUILT.match(line):
            yield _Event("output", not_built[1], output="it could not be built")
            yield _Event("fail", not_built[1])
        try:
            event = json.loads(line) if line.startswith("{") and '"Action"' in line else {}
        except (ValueError, RecursionError):
            continue
        # A build's events name what was built, as in "example.com/m [example.com/m.test]".
        package = event.get("Package") or str(event.get("ImportPath", "")).partition(" ")[0]
        parts = event.get("Action"), package, event.get("Test", ""), event.get("Output", "")
        if all(isinstance(part, str) for part in parts):
            yield _Event(*map(str, parts))


def _result(action: str, said: str) -> Result:
    if action == "pass":
        return suites.PASSED
    if action == "skip":
        return suites.skipped(said)
    if _TIMED_OUT in said:
        return Result(Verdict.ERROR, bounded(said))
    if said:  # Go does not tell a test's errors from its other log lines
        return suites.in_its_own_right(Result(Verdict.FAIL, bounded(said)))
    return Result(Verdict.FAIL, "it failed, and gave no reason of its own")
