"""Store a result that was measured elsewhere.

FILE is what a packed verifier printed, a bare json-protocol record, or a report in TAP, JUnit or
LTP's form; - is standard input.
It becomes a run of its own, and is marked as imported wherever it is shown.
"""

from functools import partial
from pathlib import Path

import click

from verifleet import inputs
from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, subject_option
from verifleet.results.status import Status
from verifleet.runs import importing


@click.command()
@click.argument("file")
@click.option("--verifier", metavar="NAME", help="What was run. A packed result knows it.")
@click.option("--host", metavar="NAME", help="Where it ran. A packed result knows it.")
@subject_option
@json_option
@location_options
def command(file: str, verifier: str | None, host: str | None, subject: str | None, as_json: bool) -> Status:
    config = context.load_config()
    pieces = inputs.read_pieces(Path("/dev/stdin" if file == "-" else file), importing.MAX_BYTES)
    where = "Standard input" if file == "-" else file
    foreign = importing.read(pieces, where, verifier=verifier, host=host, known=partial(lookup.find, config))
    with context.open_store(config) as store:
        run = importing.store_result(store, foreign, subject)
        return context.report_matrix(store.results.matrix(run), as_json=as_json)
