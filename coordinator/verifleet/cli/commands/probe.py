"""Show hosts' facts, and what keeps them from measuring.

It writes to no cgroup, and `where --cached` remembers what it finds. It exits 3 if a host gave no facts.
"""

from pathlib import Path

import click

from verifleet.api import finding
from verifleet.cli import context
from verifleet.cli.options import json_option, location_options, on_option
from verifleet.errors import UsageError
from verifleet.reports.details import print_facts, print_result
from verifleet.reports.page import Page, verdict_span
from verifleet.results.status import Status
from verifleet.runs import probing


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
    answers = finding.Answers([probing.probe_tree(root)]) if root else finding.probe(context.project(), on)
    if as_json:
        context.print_json(answers.document())
    else:
        page = Page()
        for answer in answers.hosts:
            if answer.problem:
                page.heading(f"{answer.host}: ", verdict_span(answer.problem.verdict))
                print_result(page, answer.problem)
                continue
            page.heading(answer.host)
            print_facts(page, answer.facts, every=every)
            for warning in answer.warnings:
                page.line(warning, indent=2, hang=2)
    return answers.status
