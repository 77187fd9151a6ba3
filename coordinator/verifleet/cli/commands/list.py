"""List the verifiers, with their claims and needs."""

import click

from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options
from verifleet.reports.page import Page
from verifleet.results import defects


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1)
@json_option
@location_options
def command(patterns: tuple[str, ...], as_json: bool) -> None:
    verifiers = lookup.select(context.load_config(), patterns)
    if as_json:
        described = [
            {
                "name": verifier.name,
                "claim": verifier.claim,
                "needs": verifier.program.needs,
                "scratch": verifier.program.scratch,
                "protocol": verifier.protocol,
                "timeout": verifier.program.timeout,
                "control": verifier.program.control or None,
                "source": verifier.program.source or None,
                "digest": verifier.digest,
                "known_defects": [defect.summary for defect in defects.found_by(verifier.name)],
            }
            for verifier in verifiers
        ]
        context.print_json({"verifiers": described})
        return
    page = Page()
    for verifier in verifiers:
        page.line((verifier.name, "bold"))
        if verifier.claim:
            page.line(verifier.claim, indent=4)
        if needs := [*verifier.program.needs, *(["a scratch cgroup"] if verifier.program.scratch else [])]:
            page.line((f"needs {', '.join(needs)}", "dim"), indent=4, hang=2)
        for defect in defects.found_by(verifier.name):
            page.line((f"finds a {defect}", "dim"), indent=4, hang=2)
