"""Show what regressed, was lost, fixed or gained.

With no argument, the latest run is set against each cell's last measured result, so a loss shows until it is
mended or waived. It exits 1 if a cell regressed or was lost.
"""

import click

from verifleet import baselines, catalogue
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options
from verifleet.errors import UsageError
from verifleet.matrix import Status
from verifleet.reports.changes import diff_document, print_diff
from verifleet.reports.page import Page


@click.command()
@click.argument("runs", metavar="[OLD NEW]", nargs=-1, type=int)
@click.option("--subjects", nargs=2, metavar="OLD NEW", help="Compare two subjects, each over all its runs.")
@json_option
@location_options
def command(runs: tuple[int, ...], subjects: tuple[str, str] | None, as_json: bool) -> Status:
    if len(runs) not in (0, 2) or (runs and subjects):
        raise UsageError("A diff has two sides", "Give two runs, or --subjects OLD NEW, or nothing.")
    config = context.load_config()
    with context.open_store(config) as store:
        if subjects:
            diff = baselines.between_subjects(store, *subjects)
        elif runs:
            diff = baselines.between_runs(store, *runs)
        else:
            diff = baselines.of_latest(store, [v.name for v in catalogue.select(config)], config.hosts)
    if as_json:
        context.print_json(diff_document(diff))
    else:
        print_diff(Page(), diff)
    return diff.status
