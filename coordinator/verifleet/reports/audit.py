"""An audit, for a terminal and as JSON."""

from collections import Counter

from verifleet.audit.controls import Audit, Control
from verifleet.catalogue.verifier import Verifier
from verifleet.reports.documents import Document, result_document
from verifleet.reports.page import Page, Span
from verifleet.reports.words import count, listing


def audit_document(audit: Audit) -> Document:
    changes = {verifier.name: verifier.program.control for verifier in audit.verifiers}
    return {
        "cells": [
            {
                "verifier": control.verifier,
                "host": control.host,
                "caught": control.caught,
                "control": changes[control.verifier],
                **result_document(control.result),
            }
            for control in audit.controls
        ],
        "ran_nowhere": audit.ran_nowhere,
    }


def print_audit(page: Page, audit: Audit) -> None:
    shares = [(v, [c for c in audit.controls if c.verifier == v.name]) for v in audit.verifiers]
    page.table([verifier.name, _standing(verifier, controls)] for verifier, controls in shares)
    nowhere = audit.ran_nowhere
    for verifier, controls in shares:
        if doubtful := [c for c in controls if c.caught is False or c.broke or verifier.name in nowhere]:
            page.heading(verifier.name)
            page.line(f"Control: {verifier.program.control}", indent=2, hang=2)
            for trouble in dict.fromkeys(map(_trouble, doubtful)):
                hosts = [control.host for control in doubtful if _trouble(control) == trouble]
                page.line(f"{listing(hosts)}: {trouble}", indent=2, hang=2)
    faults = [f"{c.verifier} on {c.host}: {fault.text}" for c in audit.controls for fault in c.result.faults]
    page.section("Kernel faults", faults)
    tally = Counter(control.caught for control in audit.controls)
    broke = sum(control.broke for control in audit.controls)
    page.line()
    page.line(
        f"{tally[True]} caught, {tally[False]} missed, {broke} broke, {tally[None] - broke} blocked; "
        f"{count(len(nowhere), 'control')} ran nowhere."
    )


def _standing(verifier: Verifier, controls: list[Control]) -> Span:
    tally = Counter(control.caught for control in controls)
    if not verifier.program.control:
        return "has no control", "yellow"
    if tally[False]:
        return f"MISSED on {count(tally[False], 'host')}", "bold red"
    if broke := sum(control.broke for control in controls):
        return f"BROKE on {count(broke, 'host')}", "bold magenta"
    return (f"caught on {count(tally[True], 'host')}", "green") if tally[True] else ("ran nowhere", "yellow")


def _trouble(control: Control) -> str:
    if control.caught is False:
        return "the verifier still passed"
    return f"{control.result.cause or control.result.verdict}: {control.result.reason}"
