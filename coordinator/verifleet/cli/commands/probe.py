"""Show hosts' facts, and what keeps them from measuring.

It writes to no cgroup. It exits 3 if a host gave no facts.
"""

from pathlib import Path

import click

from verifleet import inventory, probing
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.errors import UsageError
from verifleet.matrix import Status
from verifleet.reports.details import print_facts, print_result
from verifleet.reports.documents import result_document
from verifleet.reports.page import Page, verdict_span


@click.command()
@on_option
@click.option(
    "--root", type=click.Path(path_type=Path), metavar="DIR", help="Diagnose a copied /proc and /sys."
)
@click.option("--all", "every", is_flag=True, help="Print every fact.")
@json_option
@location_options
def command(on: tuple[str, ...], root: Path | None, every: bool, as_json: bool) -> Status:
    if root and on:
        raise UsageError("--root reads a folder, and --on chooses hosts", "Give only one of them.")
    if root:
        sightings = [probing.probe_tree(root)]
    else:
        sightings = probing.probe_hosts(inventory.select(context.load_config().hosts, on))
    if as_json:
        hosts = [
            {**vars(sighting), "problem": sighting.problem and result_document(sighting.problem)}
            for sighting in sightings
        ]
        context.print_json({"hosts": hosts})
    else:
        page = Page()
        for sighting in sightings:
            if sighting.problem:
                page.heading(f"{sighting.host}: ", verdict_span(sighting.problem.verdict))
                print_result(page, sighting.problem)
                continue
            page.heading(sighting.host)
            print_facts(page, sighting.facts, every=every)
            for warning in sighting.warnings:
                page.line(warning, indent=2, hang=2)
    return Status.NOT_PROVEN if any(sighting.problem for sighting in sightings) else Status.GOOD
