"""Run seeded sequences of cgroup operations, and report where kernels differ or break a rule.

The hosts must be disposable. Each finding is written as a verifier. Exits 1 if there is a new finding or a
kernel fault, and 3 if a host could not play every sequence or broke a rule only sometimes.
"""

from pathlib import Path

import click

from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.cli.streams import say
from verifleet.explore import explained, scripts
from verifleet.explore.exploration import explore
from verifleet.explore.playing import Player
from verifleet.hosts import selection
from verifleet.reports.explore import exploration_document, print_exploration
from verifleet.reports.files import write_report
from verifleet.reports.page import Page
from verifleet.reports.progress import live_progress
from verifleet.results.status import Status


@click.command()
@on_option
@click.option(
    "--seed", type=int, default=1, show_default=True, help="The same seed gives the same sequences."
)
@click.option("--sequences", "count", type=click.IntRange(1, 100_000), default=500, show_default=True)
@click.option(
    "--explained", "known", type=Path, metavar="FILE", help="Findings that are no news, with reasons."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default="findings",
    show_default=True,
    help="The folder for the findings' verifiers.",
)
@json_option
@location_options
def command(
    on: tuple[str, ...], seed: int, count: int, known: Path | None, output: Path, as_json: bool
) -> Status:
    config = context.load_config()
    explanations = explained.read(known) if known else []
    player = Player(
        config, selection.without_runners(selection.select(config.hosts, on), "explore"), live_progress
    )
    found = explore(player.play, player.problems, seed, count, explanations, say)
    paths = [output / scripts.file_name(finding) for finding in found.findings]
    for finding, path in zip(found.findings, paths, strict=True):
        write_report(path, scripts.for_finding(finding))
    document = exploration_document(found, paths)
    if as_json:
        context.print_json(document)
    else:
        print_exploration(Page(), found, paths)
    context.keep_for_the_pages("explore", document)
    return found.status
