"""A diff, in a terminal, as Markdown and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from verifleet.changes.diff import Change, Diff, Kind
from verifleet.reports import words
from verifleet.reports.documents import Document, Gather, artifact_documents
from verifleet.reports.exports.markdown import escaped, table
from verifleet.reports.page import Page, Span
from verifleet.reports.timelines import (
    difference_documents,
    difference_lines,
    observation_document,
    verdict_of,
)
from verifleet.results.observation import Observation
from verifleet.results.records import Run
from verifleet_agent.contract.messages import Artifact
from verifleet_agent.contract.verdicts import Verdict

_STYLES = {Kind.REGRESSED: "bold red", Kind.LOST: "bold red", Kind.FIXED: "green", Kind.GAINED: "green"}
_MOST_GROUPS = 30


def diff_document(diff: Diff, gather: Gather = list) -> Document:
    return {
        "before": _side_document(diff.before, diff.artifacts[0]),
        "after": _side_document(diff.after, diff.artifacts[1]),
        "changes": gather(map(_change_document, diff.changes)),
        "mended": [{"verifier": verifier, "host": host} for verifier, host in diff.mended],
    }


def brief_change_document(change: Change) -> Document:
    return {
        "verifier": change.verifier,
        "host": change.host,
        "kind": change.kind.value,
        "before": change.before and change.before.verdict.value,
        "after": change.after and change.after.verdict.value,
        "changed": difference_documents(change.differences),
    }


def side_name(side: Run | str | None) -> str:
    if isinstance(side, Run):
        return f"run {side.id}" + (f" ({side.subject})" if side.subject else "")
    return "each cell's last measured result" if side is None else side


def tally(diff: Diff) -> str:
    counts = Counter((change.kind, change.waiver is not None) for change in diff.changes)
    parts = [f"{number} {kind}{' (waived)' * waived}" for (kind, waived), number in counts.items()]
    return ", ".join([*parts, *([f"{len(diff.mended)} mended"] if diff.mended else [])]) or "no change"


def explanation(change: Change) -> str:
    """What the newer result has to say for itself."""
    if change.suite:
        return f"{change.suite.attempt.verifier} gave {change.suite.verdict} and did not report it"
    if change.after and change.after.verdict is Verdict.PASS and change.after.attempt.broken_promises:
        return f"the host broke its promise of {', '.join(change.after.attempt.broken_promises)}"
    result = change.after.attempt.result if change.after else None
    reason = ((result and result.reason) or "").partition("\n")[0]
    return f"{result.cause}: {reason}" if result and result.cause else reason


def print_diff(page: Page, diff: Diff) -> None:
    page.line((f"Comparing {side_name(diff.after)} with {side_name(diff.before)}", "bold"))
    for line in _artifact_lines(diff):
        page.verbatim(line)
    for kind, of_kind in groupby(diff.changes, key=lambda change: change.kind):
        changes = list(of_kind)
        page.heading((str(kind), _STYLES.get(kind, "bold")), f", {words.count(len(changes), 'cell')}")
        if kind in _STYLES:
            _print_grouped(page, changes)
        else:
            page.line(cell_names(change.key for change in changes), indent=2, hang=2)
        if failing := [
            c.key for c in changes if kind is Kind.ADDED and c.after and c.after.verdict is Verdict.FAIL
        ]:
            page.line(("FAIL", "bold red"), f" among them: {cell_names(failing)}", indent=2, hang=2)
    if diff.mended:
        page.heading(("mended", "green"), f", {words.count(len(diff.mended), 'cell')}")
        page.line(cell_names(diff.mended), indent=2, hang=2)
    page.line()
    page.line(tally(diff))


def diff_markdown(diff: Diff) -> Iterator[str]:
    """Its lines."""
    old, new = (escaped(side_name(side)) for side in (diff.before, diff.after))
    yield f"Comparing {new} with {old}: {tally(diff)}."
    if named := _artifact_lines(diff):
        yield from ["", *(f"- {escaped(line)}" for line in named)]
    head = ["Change", "Verifier", "Host", old if diff.before else "Last measured", new, "Also changed"]
    if diff.changes:
        yield ""
        yield from table(head, map(_markdown_row, diff.changes))


def _markdown_row(change: Change) -> list[str]:
    def side(seen: Observation | None, otherwise: str) -> str:
        if seen is None:
            return otherwise
        reason = (
            (seen.attempt.result.reason or "").partition("\n")[0] if seen.verdict is not Verdict.PASS else ""
        )
        return f"**{seen.verdict}**{' (imported)' * seen.attempt.imported}{reason and ': '}{escaped(reason)}"

    return [
        escaped(f"{change.kind}, {change.waiver}" if change.waiver else change.kind),
        escaped(change.verifier),
        escaped(change.host),
        side(change.before, "not run"),
        side(change.after, "not reported" if change.suite else "not run"),
        escaped("; ".join(difference_lines(change.differences))),
    ]


def _print_grouped(page: Page, changes: list[Change]) -> None:
    """Cells of one host that changed in the same way say so once."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        story = (change.host, *_arrow(change), explanation(change), repr(change.differences), change.waiver)
        groups.setdefault(story, []).append(change)
    for alike in list(groups.values())[:_MOST_GROUPS]:
        first = alike[0]
        page.line(cell_names([change.key for change in alike]), ": ", *_arrow(first), indent=2, hang=4)
        for line in filter(None, (explanation(first), first.waiver)):
            page.line(line, indent=4, hang=2)
        if lines := difference_lines(first.differences):
            page.line("Also changed:", indent=4)
            for line in lines:
                page.line(line, indent=6, hang=2)
        elif all(seen and seen.probe for seen in (first.before, first.after or first.suite)):
            page.line("No fact, digest or subject changed.", indent=4)
        if first.after and first.after.attempt.result.remedy:
            page.advice(first.after.attempt.result.remedy, indent=4)
    if len(groups) > _MOST_GROUPS:
        page.line(f"and {len(groups) - _MOST_GROUPS} more; --json has them all", indent=2)


def _arrow(change: Change) -> list[Span]:
    def side(seen: Observation | None) -> list[Span]:
        return [*verdict_of(seen), f" in run {seen.run.id}"] if seen else ["gone"]

    return [*side(change.before), " -> ", *side(change.after)]


def cell_names(keys: Iterable[tuple[str, str]]) -> str:
    by_verifier: dict[str, list[str]] = {}
    for verifier, host in keys:
        by_verifier.setdefault(verifier, []).append(host)
    hosts = list(dict.fromkeys(host for some in by_verifier.values() for host in some))
    number = sum(map(len, by_verifier.values()))
    if number == len(by_verifier) * len(hosts):
        return f"{words.listing(list(by_verifier))} on {words.listing(hosts)}"
    each = (f"{verifier} on {host}" for verifier, some in by_verifier.items() for host in some)
    return words.listing(list(islice(each, 7)), of=number)


def _side_document(side: Run | str | None, of_subject: Sequence[Artifact]) -> Document:
    if isinstance(side, Run):
        return {"run": side.id, "subject": side.subject, "artifacts": artifact_documents(side.artifacts)}
    return {"run": None, "subject": side, "artifacts": artifact_documents(of_subject)}


def _artifact_lines(diff: Diff) -> list[str]:
    return [
        f"{side_name(side)}: {words.artifact(artifact)}"
        for side, of_subject in zip((diff.before, diff.after), diff.artifacts, strict=True)
        for artifact in (side.artifacts if isinstance(side, Run) else of_subject)
    ]


def _change_document(change: Change) -> Document:
    return {
        **brief_change_document(change),
        "standing": change.standing,
        "waiver": change.waiver,
        "before_attempt": change.before and observation_document(change.before),
        "after_attempt": change.after and observation_document(change.after),
    }
