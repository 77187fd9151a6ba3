"""Run negative controls, to show that verifiers can fail.

Exits 1 for a control that is not caught or a kernel fault, and 3 if one broke or ran nowhere. Nothing is
stored.
"""

import click

from verifleet.audit import running
from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.reports.audit import audit_document, print_audit
from verifleet.reports.page import Page
from verifleet.reports.progress import live_progress
from verifleet.reports.words import listing
from verifleet.results.status import Status


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1)
@on_option
@json_option
@location_options
def command(patterns: tuple[str, ...], on: tuple[str, ...], as_json: bool) -> Status:
    config = context.load_config()
    chosen = lookup.select(config, patterns)
    controlled = [verifier for verifier in chosen if verifier.program.control]
    if not controlled:
        raise UsageError(
            f"There is no negative control in {listing([verifier.name for verifier in chosen])}",
            "Only a verifier that is built on the kit has one; see docs/writing-verifiers.md.",
        )
    targets = selection.without_runners(selection.select(config.hosts, on), "audit")
    with live_progress(len(controlled) * len(targets)) as progress:
        # A script that was asked for by name and has no control leaves the audit unproven.
        found = running.run(chosen if patterns else controlled, targets, progress)
    if as_json:
        context.print_json(audit_document(found))
    else:
        print_audit(Page(), found)
    return found.status
