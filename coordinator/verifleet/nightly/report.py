"""A night's findings, in a terminal and for a webhook."""

import html
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from verifleet.changes.diff import Kind
from verifleet.nightly.findings import Findings, Steadiness
from verifleet.reports import changes, streaming, words
from verifleet.reports.documents import Document, artifact_documents, matrix_document
from verifleet.reports.page import Page
from verifleet.reports.terminal import print_matrix
from verifleet.reports.waivers import waiver_document
from verifleet.results.matrix import Cell
from verifleet.results.text import plain
from verifleet_agent.contract.verdicts import Verdict

_MOST_POSTED = 100


def findings_document(findings: Findings) -> Document:
    waived = [
        {"verifier": verifier, "host": host, "waiver": str(waiver)}
        for (verifier, host), waiver in findings.waived.items()
    ]
    return {
        **matrix_document(findings.matrix, iter),
        **changes.diff_document(findings.diff, iter),
        "new_failures": [_failure_document(cell) for cell in findings.new_failures],
        "bisect": list(findings.bisections),
        "waived": waived,
        "expired_waivers": [waiver_document(waiver) for waiver in findings.expired],
    }


def summary_document(findings: Findings, *, text_only: bool) -> Document:
    """Small enough for a chat service, which shows `text`. Some refuse any other key."""
    matrix, counts = findings.matrix, findings.matrix.counts
    text = html.escape("\n".join(map(plain, _summary_lines(findings))), quote=False)
    if text_only:
        return {"text": text}
    return {
        "text": text,
        "run": matrix.run.id,
        "subject": matrix.run.subject,
        "artifacts": artifact_documents(matrix.run.artifacts),
        "status": int(findings.status),
        "verdicts": {verdict.value: counts[verdict] for verdict in Verdict},
        "changes": [changes.brief_change_document(change) for change in findings.news[:_MOST_POSTED]],
        "more_changes": len(findings.news[_MOST_POSTED:]),
        "new_failures": [_failure_document(cell) for cell in findings.new_failures[:_MOST_POSTED]],
    }


def print_findings(page: Page, findings: Findings) -> None:
    print_matrix(page, findings.matrix)
    page.line()
    changes.print_diff(page, findings.diff)
    for title, lines in (
        ("New failures", [_repeats(cell) for cell in findings.new_failures]),
        (
            "Known failures",
            [f"{name} on {host}: {waiver}" for (name, host), waiver in findings.waived.items()],
        ),
        ("Expired waivers", [f"{waiver.verifier}: {waiver}" for waiver in findings.expired]),
    ):
        page.section(title, lines)
    if findings.bisections:
        page.heading("To find the culprits")
    for command in findings.bisections:
        page.verbatim(command, indent=2)


def findings_markdown(findings: Findings) -> Iterator[str]:
    commands = [f"    {plain(command)}" for command in findings.bisections]
    advice = ["", "To find the culprits:", "", *commands] if commands else []
    return streaming.lines(chain(changes.diff_markdown(findings.diff), advice))


def _repeats(cell: Cell) -> str:
    verdicts = ", ".join(attempt.verdict for attempt in cell.attempts)
    return f"{cell.verifier} on {cell.host}: {Steadiness.of(cell)} ({verdicts})"


def _failure_document(cell: Cell) -> Document:
    return {
        "verifier": cell.verifier,
        "host": cell.host,
        "steadiness": Steadiness.of(cell).value,
        "verdicts": [attempt.verdict.value for attempt in cell.attempts],
    }


def _summary_lines(findings: Findings) -> list[str]:
    """With no word that a host chose, not even a case's name: a chat service would obey its markup."""
    lines = [f"Verifleet nightly, {changes.side_name(findings.matrix.run)}: {changes.tally(findings.diff)}"]
    for kind in (Kind.REGRESSED, Kind.LOST):
        news = [change for change in findings.news if change.kind is kind]
        sides = (seen.attempt for change in news for seen in (change.before, change.after) if seen)
        if cells := list(dict.fromkeys((a.suite or a.verifier, a.host) for a in sides)):
            others = dict.fromkeys(d.name for change in news for d in change.differences)
            also = f" (also changed: {words.listing(list(others), 3)})" if others else ""
            lines.append(f"{kind}: {changes.cell_names(cells)}{also}")
    if steadiness := Counter(map(Steadiness.of, findings.new_failures)):
        lines.append(f"new failures: {', '.join(f'{number} {word}' for word, number in steadiness.items())}")
    if lapsed := set(findings.lapsed):
        tests = (c.shown for c in findings.failures if (c.verifier, c.host) in lapsed)
        cells = list(dict.fromkeys((attempt.suite or attempt.verifier, attempt.host) for attempt in tests))
        lines.append(f"no longer waived: {changes.cell_names(cells)}")
    if broken := [f"{promise} on {host}" for host, promise in findings.matrix.broken_promises]:
        lines.append(f"broken promises: {words.listing(broken)}")
    elif findings.promises_changed:
        lines.append("no promise is broken any more")
    return lines
