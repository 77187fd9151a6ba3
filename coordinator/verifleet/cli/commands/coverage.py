"""List the verifiers that no host measures, or only one, and the change that helps most.

It answers from the store. It exits 3 if no host has measured some verifier as it is now.
"""

import click

from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.hosts import selection
from verifleet.reports.page import Page
from verifleet.reports.where import coverage_document, print_coverage
from verifleet.results.status import Status
from verifleet.where import coverage, survey


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1)
@on_option
@json_option
@location_options
def command(patterns: tuple[str, ...], on: tuple[str, ...], as_json: bool) -> Status:
    config = context.load_config()
    verifiers = lookup.select(config, patterns)
    targets = selection.select(config.hosts, on)
    with context.open_store(config) as store:
        needs = list({need for verifier in verifiers for need in verifier.needs})
        found = coverage.assess(survey.rankings(store, verifiers, survey.recall(store, targets, needs)))
    if as_json:
        context.print_json(coverage_document(found))
    else:
        print_coverage(Page(), found)
    return found.status
