"""Show what regressed, was lost, fixed or gained.

With no argument, the latest run is set against each cell's last measured result, so a loss shows until it is
mended or waived. It exits 1 if a cell regressed or was lost.
"""

from pathlib import Path

import click

from verifleet.api import comparing
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options
from verifleet.errors import UsageError
from verifleet.reports.changes import diff_document, diff_markdown, print_diff
from verifleet.reports.page import Page
from verifleet.reports.streaming import lines
from verifleet.results.status import Status


@click.command()
@click.argument("runs", metavar="[OLD NEW]", nargs=-1, type=int)
@click.option("--subjects", nargs=2, metavar="OLD NEW", help="Compare two subjects, each over all its runs.")
@click.option(
    "--waivers",
    type=click.Path(path_type=Path, readable=False),
    metavar="POLICY",
    help="[default: those of [nightly]]",
)
@click.option("--markdown", is_flag=True, help="Print a table to paste in a pull request.")
@json_option
@location_options
def command(
    runs: tuple[int, ...],
    subjects: tuple[str, str] | None,
    waivers: Path | None,
    markdown: bool,
    as_json: bool,
) -> Status:
    if markdown and as_json:
        raise UsageError("--markdown and --json are two formats", "Give one of them.")
    diff = comparing.diff(context.project(), runs, subjects, waivers)
    if markdown:
        for piece in lines(diff_markdown(diff)):
            click.echo(piece, nl=False)
    elif as_json:
        context.print_json(diff_document(diff, iter))
    else:
        print_diff(Page(), diff)
    return diff.status
