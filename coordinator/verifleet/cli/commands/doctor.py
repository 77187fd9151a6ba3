"""Check the configuration, programs, database, broker, runners and hosts.

It runs no verifier, and neither creates nor upgrades the database. It exits 3 if it finds a problem.
"""

from collections import Counter

import click

from verifleet import doctor
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.doctor import State
from verifleet.hosts import selection
from verifleet.reports.page import Page
from verifleet.reports.words import count
from verifleet.results.status import Status

_STYLES = {State.OK: "green", State.PROBLEM: "bold red", State.UNCHECKED: "yellow"}
_COLUMN = max(map(len, State)) + 2


@click.command()
@on_option
@click.option("--boot", is_flag=True, help="Also start and probe the lab's guests.")
@json_option
@location_options
def command(on: tuple[str, ...], boot: bool, as_json: bool) -> Status:
    config = context.load_config()
    targets = selection.select(config.hosts, on)
    checks = doctor.examine(config, context.database_url(config), targets, boot=boot)
    states = Counter(check.state for check in checks)
    if as_json:
        context.print_json({"checks": list(map(vars, checks))})
    else:
        page = Page()
        for check in checks:
            state = (check.state.ljust(_COLUMN), _STYLES[check.state])
            page.line(state, (check.topic, "bold"), f": {check.detail}", hang=_COLUMN)
            if check.remedy:
                page.advice(check.remedy, _COLUMN)
        unchecked = f", {states[State.UNCHECKED]} unchecked" if states[State.UNCHECKED] else ""
        page.heading(f"{count(states[State.PROBLEM], 'problem')}, {states[State.OK]} ok{unchecked}")
    return Status.NOT_PROVEN if states[State.PROBLEM] else Status.GOOD
