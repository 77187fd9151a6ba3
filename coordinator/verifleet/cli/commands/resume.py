"""Finish a run that was cut short; by default the latest.

It collects what the hosts finished meanwhile, and runs only what never started.
"""

import click

from verifleet.cli import context
from verifleet.cli.options import json_option, location_options
from verifleet.errors import RunInterrupted
from verifleet.reports.progress import live_progress
from verifleet.results.status import Status
from verifleet.runs import resume


@click.command()
@click.argument("run", type=int, required=False)
@click.option("--retry", is_flag=True, help="Also give each cell that broke a new attempt.")
@json_option
@location_options
def command(run: int | None, retry: bool, as_json: bool) -> Status:
    config = context.load_config()
    with context.open_store(config) as store:
        remainder = resume.prepare(store, config, run, retry=retry)
        try:
            with live_progress(remainder.attempts) as progress:
                resume.finish(store, remainder, progress)
        except RunInterrupted:
            context.report_matrix(store.results.matrix(remainder.run), as_json=as_json)
            raise
        status = context.report_matrix(store.outcome_of(remainder.run), as_json=as_json)
        if run is None and not remainder.attempts and (older := store.delivery.unfinished(remainder.run)):
            click.echo(f"Run {older} has cells with no answer: `verifleet resume {older}`.", err=True)
        return status
