"""List the verifiers that no host measures, or only one, and the change that helps most.

It answers from the store. It exits 3 if no host has measured some verifier as it is now.
"""

import click

from verifleet.api import finding
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.reports.page import Page
from verifleet.reports.where import coverage_document, print_coverage
from verifleet.results.status import Status


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1)
@on_option
@json_option
@location_options
def command(patterns: tuple[str, ...], on: tuple[str, ...], as_json: bool) -> Status:
    found = finding.coverage(context.project(), patterns, on)
    if as_json:
        context.print_json(coverage_document(found))
    else:
        print_coverage(Page(), found)
    return found.status
