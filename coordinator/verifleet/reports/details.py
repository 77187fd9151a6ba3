"""One cell, or one host, in a terminal."""

from collections.abc import Sequence

from verifleet.reports import words
from verifleet.reports.page import Page, Span, verdict_span
from verifleet.reports.terminal import print_reading_table
from verifleet.reports.timelines import difference_lines
from verifleet.results.drift import changed_facts
from verifleet.results.matrix import Cell
from verifleet.results.records import Attempt, Output
from verifleet.results.result import Result
from verifleet.results.text import decode
from verifleet_agent.contract import needs
from verifleet_agent.contract.conditions import Term
from verifleet_agent.contract.facts import CONTROLLERS, MISSING_FROM, OWN, PROFILE, Facts
from verifleet_agent.contract.messages import Collected
from verifleet_agent.contract.verdicts import Verdict

_LAST_LINES = 40


def print_cell(page: Page, cell: Cell, claim: str, outputs: Sequence[Output], *, full: bool) -> None:
    page.line(
        verdict_span(cell.verdict), (f" {cell.verifier} on {cell.host}", "bold"), f", run {cell.shown.run}"
    )
    if claim:
        page.line(f"Claim: {claim}", hang=2)
    if cell.known_defect:
        page.line(f"A {cell.known_defect}", hang=2)
    if facts := cell.shown.facts:
        traits = (str(facts.get("kernel.release") or ""), *words.traits(facts)[1:])
        page.line(f"Host: {', '.join(filter(None, traits))}")
    page.line(f"Digest: {cell.shown.digest}")
    for name, digest in cell.shown.artifacts.items():
        page.verbatim(f"Artifact: {name}, sha256 {digest}")
    for number, (attempt, output) in enumerate(zip(cell.attempts, outputs, strict=True), 1):
        page.heading(f"Attempt {number}: ", verdict_span(attempt.verdict), (_circumstances(attempt), "dim"))
        for line in difference_lines(changed_facts(facts, attempt.facts)):
            page.line(f"Under other facts: {line}", indent=2, hang=2)
        for promise in attempt.broken_promises:
            page.line(f"Broken promise: {promise}", indent=2, hang=2)
        print_result(page, attempt.result)
        for name, data in (("stdout", output.stdout), ("stderr", output.stderr)):
            # A passing record says no more than its readings did.
            if data and (full or attempt.verdict is not Verdict.PASS or not attempt.result.readings):
                _print_stream(page, name, decode(data, "replace").rstrip("\n").split("\n"), full)
        for file in output.files:
            _print_file(page, file, full, passed=attempt.verdict is Verdict.PASS)


def _print_file(page: Page, file: Collected, full: bool, *, passed: bool) -> None:
    title = f"collected {words.collected(file)}"
    if b"\0" in file.content or not file.content or (passed and not full):
        page.line((title, "bold"), indent=2)
    else:
        _print_stream(page, title, decode(file.content, "replace").rstrip("\n").split("\n"), full)


def print_result(page: Page, result: Result) -> None:
    for line in result.reason.split("\n") if result.reason else ():
        page.line(f"{result.cause}: {line}" if result.cause else line, indent=2, hang=2)
    if result.remedy:
        page.advice(result.remedy, indent=2)
    for note in result.notes:
        page.line(f"Note: {note}", indent=2, hang=2)
    print_reading_table(page, result.readings, indent=2)


def print_facts(page: Page, facts: Facts, *, every: bool) -> None:
    """The facts that say most, and for each controller what keeps it from being measured."""
    if every:
        page.table(([name, needs.show(value)] for name, value in facts.items()), indent=2)
        return
    headline = (
        "kernel.release",
        "cgroup.mode",
        "swap.bytes",
        "memory.limit",
        "has.memory.peak",
        "container",
        "root",
        *(name for name in ("cpu.count", *(own for own in facts if own.startswith(OWN))) if name in facts),
    )
    page.table(([name, needs.show(facts.get(name))] for name in headline), indent=2)
    page.line()
    table: list[list[Span]] = [[(title, "dim") for title in ("controller", "on", "cause", "scratch from")]]
    for name in CONTROLLERS:
        values = (facts.get(f"{name}.{aspect}") for aspect in ("hierarchy", "cause", "sources"))
        table.append([name, *(needs.show(value) if value else "-" for value in values)])
    page.table(table, indent=2)
    advice: dict[str, list[str]] = {}
    for name in CONTROLLERS:
        for obstacle in needs.obstacles([Term(f"{name}.hierarchy", "")], facts, scratch=True)[:1]:
            advice.setdefault(obstacle.remedy, []).append(name)
    for remedy, names in advice.items():
        page.line((f"To measure {', '.join(names)}: ", "bold"), remedy, indent=2, hang=2)
    for name in (name.removesuffix(MISSING_FROM) for name in facts if _is_a_profiles_list(name)):
        page.line((f"{name}: ", "bold"), _profile_answer(name, facts), indent=2, hang=2)
    if unreadable := facts.get("probe.unreadable"):
        page.line(f"Could not read: {needs.show(unreadable)}", indent=2, hang=2)


def _is_a_profiles_list(name: str) -> bool:
    return name.startswith(PROFILE) and name.count(".") == 2


def _profile_answer(name: str, facts: Facts) -> str:
    if facts.get(name):
        return "yes"
    missing = words.listing([str(need) for need in needs.opened([Term(name, "")], facts)], 4)
    return f"no, for want of {missing}" if name in facts else f"unknown, since no probe can see {missing}"


def _circumstances(attempt: Attempt) -> str:
    parts = ["imported" if attempt.imported else None, words.ending(attempt)]
    return "".join(f", {part}" for part in parts if part)


def _print_stream(page: Page, name: str, lines: list[str], full: bool) -> None:
    shown = lines if full else [line[:1000] for line in lines[-_LAST_LINES:]]
    page.line((name if shown == lines else f"{name}, shortened (--full shows it all)", "bold"), indent=2)
    for line in shown:
        page.verbatim(("| ", "dim"), line, indent=2)
