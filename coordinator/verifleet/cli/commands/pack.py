"""Make one file that runs a verifier with plain python3.

Whoever runs it sends back what it prints, and `verifleet import` stores that.
"""

from pathlib import Path

import click

from verifleet.catalogue import lookup, packing
from verifleet.cli import context
from verifleet.cli.options import location_options
from verifleet.errors import UsageError
from verifleet.reports.words import listing
from verifleet.results.text import plain


@click.command()
@click.argument("pattern", metavar="VERIFIER")
@click.option("-o", "--output", metavar="FILE", required=True, help="The file to write.")
@location_options
def command(pattern: str, output: str) -> None:
    config = context.load_config()
    verifier, *others = lookup.select(config, [pattern])
    if others:
        names = listing([each.name for each in (verifier, *others)])
        raise UsageError(f"{pattern!r} matches {names}", "Name one verifier.")
    packing.write(verifier, Path(output), config.definitions)
    click.echo(plain(f"Packed {verifier.name}. Run it with: python3 {output} > result.json"), err=True)
