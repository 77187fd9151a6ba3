"""An exploration, for a terminal and as JSON."""

from collections.abc import Sequence
from pathlib import Path

from verifleet.explore.discrepancies import Discrepancy, Kind
from verifleet.explore.exploration import Exploration
from verifleet.reports.documents import Document, result_document
from verifleet.reports.page import Page, verdict_span
from verifleet.reports.words import count, listing


def exploration_document(found: Exploration, scripts: Sequence[Path]) -> Document:
    return {
        "seed": found.seed,
        "sequences": found.sequences,
        "played": dict(found.played),
        "findings": [
            {**_document(it), "script": str(path)} for it, path in zip(found.findings, scripts, strict=True)
        ],
        "explained": [{**_document(it), "reason": reason} for it, reason in found.explained],
        "unsteady": [_document(it) for it in found.unsteady],
        "problems": [{"host": host, **result_document(result)} for host, result in found.problems.items()],
    }


def print_exploration(page: Page, found: Exploration, scripts: Sequence[Path]) -> None:
    for discrepancy, path in zip(found.findings, scripts, strict=True):
        page.line((discrepancy.kind, "bold red"), ": ", (discrepancy.name, "bold"))
        for step in discrepancy.steps:
            page.verbatim(step, indent=4)
        for line in _by_answer(discrepancy):
            page.line(line, indent=2, hang=2)
        page.verbatim(str(path), indent=2)
        page.line()
    for discrepancy in found.doubts:
        page.line((f"{discrepancy.kind}, but not every time", "yellow"), ": ", (discrepancy.name, "bold"))
        for line in (*discrepancy.steps, *_by_answer(discrepancy)):
            page.verbatim(line, indent=4)
        page.line()
    for host, problem in found.problems.items():
        page.line(f"{host}: ", verdict_span(problem.verdict), f", {problem.reason}", hang=2)
        if problem.remedy:
            page.advice(problem.remedy, indent=2)
    played = ", ".join(f"{host} played {number}" for host, number in found.played.items())
    page.line(
        f"{count(found.sequences, 'sequence')} from seed {found.seed}; {played or 'no host played any'}. "
        f"{count(len(found.findings), 'finding')}, {len(found.explained)} explained, "
        f"{len(found.unsteady)} that did not repeat."
    )


def _by_answer(discrepancy: Discrepancy) -> list[str]:
    shown = repr if discrepancy.kind is Kind.DIFFERS else str
    return [
        f"{shown(answer)} on {listing([host for host, its in discrepancy.seen.items() if its == answer])}"
        for answer in dict.fromkeys(discrepancy.seen.values())
    ]


def _document(discrepancy: Discrepancy) -> Document:
    return {
        "kind": discrepancy.kind.value,
        "name": discrepancy.name,
        "hosts": list(discrepancy.seen),
        "summary": f"{discrepancy.name}: {'; '.join(_by_answer(discrepancy))}",
        "steps": list(discrepancy.steps),
        "seen": dict(discrepancy.seen),
    }
