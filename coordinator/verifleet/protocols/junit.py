"""JUnit's XML: a row for each test case."""

from __future__ import annotations

from xml.etree import ElementTree

from verifleet.protocols import suites
from verifleet.protocols.excerpts import bounded
from verifleet.results.result import Judgement, Result
from verifleet_agent.contract.verdicts import Verdict


def read(report: bytes) -> Judgement:
    root = ElementTree.fromstring(report)
    cases = suites.distinct((_name(case), _result(case)) for case in root.iter("testcase"))
    problem = next(filter(None, map(_problem, root.iter("testsuite"))), None)
    return Judgement(suites.summarize(cases, problem), tuple(cases))


def _name(case: ElementTree.Element) -> str:
    return ".".join(filter(None, (case.get("classname"), case.get("name")))) or "unnamed"


def _result(case: ElementTree.Element) -> Result:
    def said(*tags: str) -> str:
        found = (child for child in case if child.tag in tags)
        return bounded("; ".join(c.get("message") or (c.text or "").strip() or c.tag for c in found))

    # Maven reports a case that passed when it was run again with a flakyFailure.
    if failure := said("failure", "flakyFailure"):
        return Result(Verdict.FAIL, failure)
    if error := said("error", "flakyError"):
        return Result(Verdict.ERROR, error)
    if said("skipped") or case.get("status") in ("notrun", "disabled", "skipped"):
        return suites.skipped(said("skipped"))
    return Result(Verdict.PASS)


def _problem(suite: ElementTree.Element) -> str | None:
    """Trouble outside every case, as in a fixture of the whole suite."""
    for count, tag in (("failures", "failure"), ("errors", "error")):
        is_counted = suite.get(count, "").strip("0 ") or suite.find(tag) is not None
        if is_counted and suite.find(f".//testcase/{tag}") is None:
            return f"the suite {suite.get('name', '')} counts {count}, and none of its cases has one"
    return None
