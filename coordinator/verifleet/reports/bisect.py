"""A bisection, for a terminal and as JSON."""

from collections.abc import Mapping

from verifleet.bisect.search import Conclusion, Mark, Step
from verifleet.reports import words
from verifleet.reports.documents import Document
from verifleet.reports.page import Page

_MOST_LISTED = 20


def conclusion_document(conclusion: Conclusion, titles: Mapping[str, str]) -> Document:
    return {
        "culprit": conclusion.culprit,
        "candidates": list(conclusion.candidates),
        "confirmed": conclusion.confirmed,
        "seeks": "fix" if conclusion.seeks_a_fix else "regression",
        "title": titles.get(conclusion.culprit or "") or None,
        "after": list(conclusion.bounds),
        "doubt": conclusion.doubt,
        "confidence": conclusion.confidence,
        "symptoms": list(conclusion.symptoms),
        "rate": conclusion.rate,
        "reverted": conclusion.reverted and _step_document(conclusion.reverted),
        "steps": [_step_document(step) for step in conclusion.steps],
    }


def step_line(step: Step, suspects: int | None = None) -> str:
    among = f", one of {suspects} suspects," if suspects else ""
    return words.short_digests(f"{step.revision}{among} is {_account(step)}")


def print_conclusion(page: Page, conclusion: Conclusion, titles: Mapping[str, str]) -> None:
    sought = "fix" if conclusion.seeks_a_fix else "culprit"
    if conclusion.culprit:
        page.line((f"The {sought} is {conclusion.culprit}", "bold"))
        if titles[conclusion.culprit]:
            page.line(titles[conclusion.culprit], indent=2, hang=2)
    elif conclusion.candidates:
        page.line((f"The {sought} is one of these {len(conclusion.candidates)}, oldest first", "bold"))
        for revision in conclusion.candidates[:_MOST_LISTED]:
            page.line(f"{words.short_digests(revision)} {titles[revision]}", indent=2, hang=2)
        if more := len(conclusion.candidates[_MOST_LISTED:]):
            page.line(f"and {more} more; --json has them all", indent=2)
    else:
        page.line((f"The {sought} is not between the ends", "bold"))
    page.heading("Symptom", (f", in {conclusion.rate:.0%} of the runs at bad revisions", ""))
    for symptom in conclusion.symptoms:
        page.line(symptom, indent=2, hang=2)
    page.heading("Evidence")
    for step in conclusion.steps:
        if step.revision in (*conclusion.candidates, *conclusion.bounds):
            page.line("before it, " * (step.revision in conclusion.bounds), step_line(step), indent=2, hang=2)
    if conclusion.reverted:
        page.line(f"with it reverted, the newer end is {_account(conclusion.reverted)}", indent=2, hang=2)
    page.line()
    runs = sum(step.runs for step in conclusion.steps)
    effort = f"{words.count(runs, 'run')} at {len(conclusion.steps)} revisions"
    if conclusion.doubt:
        page.line(("Not confirmed", "yellow"), f": {words.short_digests(conclusion.doubt)}. {effort}.")
    else:
        sure = words.confidence(conclusion.confidence)
        page.line(("Confirmed", "green"), f", with a confidence of {sure}. {effort}.")


def _account(step: Step) -> str:
    if step.mark is Mark.BAD:
        return f"bad: the symptom showed in {step.shown} of {words.count(step.runs, 'run')}"
    if step.mark is Mark.SKIP:
        return f"skipped: {step.words}"
    return f"good: it passed {step.passed} of {words.count(step.runs, 'run')}"


def _step_document(step: Step) -> Document:
    return {
        "revision": step.revision,
        "mark": step.mark and step.mark.value,
        "runs": step.runs,
        "shown": step.shown,
        "passed": step.passed,
        "reason": step.words or None,
    }
