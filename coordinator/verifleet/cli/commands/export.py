"""Write a stored run for another tool; by default the latest.

It exits 0 once the export is written, whatever the verdicts in it.
"""

import re
from datetime import UTC, datetime
from pathlib import Path

import click

from verifleet.cli import context
from verifleet.cli.options import location_options
from verifleet.config import DEFAULT_NAME
from verifleet.errors import UsageError
from verifleet.policy.cover import waived_cells
from verifleet.policy.file import read_waivers
from verifleet.reports import exports
from verifleet.reports.exports.sheet import DEFAULT_ORIGIN
from verifleet.reports.files import check_distinct, encoded, write_report

_FILE = click.Path(path_type=Path, dir_okay=False, readable=False)


@click.command()
@click.argument("run", type=int, required=False)
@click.option("--format", required=True, type=click.Choice(exports.FORMATS, case_sensitive=False))
@click.option("-o", "--output", type=_FILE, metavar="FILE", help="[default: standard output]")
@click.option("--waivers", type=_FILE, metavar="POLICY", help="Mark the FAILs that this file waives.")
@click.option(
    "--origin", default=DEFAULT_ORIGIN, show_default=True, metavar="NAME", help="Your name in KCIDB."
)
@location_options
def command(run: int | None, format: str, output: Path | None, waivers: Path | None, origin: str) -> None:
    if not re.fullmatch("[a-z0-9_]+", origin):
        raise UsageError(f"KCIDB does not take the origin {origin!r}", "Use a-z, 0-9 and _.")
    with context.open_store() as store:
        check_distinct([output], [waivers, store.database.name, context.config_path() or DEFAULT_NAME])
        matrix = store.results.matrix(run)
        waived = {}
        if waivers:
            hosts = {*context.load_config().hosts, *(visit.host for visit in matrix.visits)}
            waived = waived_cells(matrix, read_waivers(waivers, hosts, matrix.run.subject), datetime.now(UTC))
        if format == "html":
            from verifleet.web.export import html_pieces
            from verifleet.web.views import RunViews

            text = html_pieces(RunViews(store, matrix, waived, context.configured_hosts()))
        else:
            text = exports.pieces(format, exports.Sheet(matrix, waived, origin))
        if output and str(output) != "-":
            write_report(output, text)
        else:
            for piece in encoded(text):
                click.echo(piece, nl=False)
