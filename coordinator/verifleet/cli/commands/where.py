"""Find the hosts that can measure a claim, and what keeps the others from it.

Each host is proven, ready, fixable, no or unknown. It exits 3 if none is proven or ready.
"""

from collections.abc import Sequence

import click

from verifleet.api import finding
from verifleet.cli import context
from verifleet.cli.options import artifact_option, json_option, location_options, on_option, subject_option
from verifleet.errors import UsageError
from verifleet.reports.details import print_result
from verifleet.reports.page import Page, verdict_span
from verifleet.reports.where import print_ranking
from verifleet.results.matrix import Cell, Matrix
from verifleet.results.status import Status
from verifleet_agent.contract.verdicts import Verdict


@click.command()
@click.argument("pattern", metavar="[VERIFIER]", required=False)
@click.option(
    "--needs", multiple=True, metavar="CONDITION", help="Instead of a verifier, or besides its needs."
)
@on_option
@click.option("--cached", is_flag=True, help="Answer from stored facts, and probe no host.")
@click.option("--run", is_flag=True, help="Try the hosts in order until one measures; exit as `run` would.")
@click.option("--lab", is_flag=True, help="With --run: if no host qualifies, boot a lab guest that does.")
@subject_option
@artifact_option
@click.option("--names", is_flag=True, help="Print only the names of the proven and ready hosts.")
@json_option
@location_options
def command(
    pattern: str | None,
    needs: tuple[str, ...],
    on: tuple[str, ...],
    cached: bool,
    run: bool,
    lab: bool,
    subject: str | None,
    paths: tuple[str, ...],
    names: bool,
    as_json: bool,
) -> Status:
    if names and (as_json or run):
        raise UsageError("--names prints nothing but names", "Leave out --json and --run, or --names.")
    found = finding.where(
        context.project(), pattern, needs, on, cached=cached, run=run, lab=lab, subject=subject, paths=paths
    )
    if as_json:
        context.print_json(found.document())
    elif names:
        for host in found.ranking.qualifying:
            click.echo(host)
    else:
        print_ranking(Page(), found.ranking, cached=cached)
        _print_tried(Page(), found.search.tried if found.search else ())
    return found.status


def _print_tried(page: Page, tried: Sequence[Matrix]) -> None:
    if tried:
        page.line()
    for matrix in tried:
        is_narrowed = matrix.cells[0].shown.suite is not None
        cell = min(matrix.cells if is_narrowed else matrix.cells[:1], key=_gravity)
        page.line(f"Run {matrix.run.id}: ", verdict_span(cell.verdict), f" on {cell.host}")
        if matrix is tried[-1]:
            print_result(page, cell.result)
            for _, promise in matrix.broken_promises:
                page.line(f"Broken promise: {promise}", indent=2)


def _gravity(cell: Cell) -> tuple[bool, bool]:
    return cell.verdict is not Verdict.FAIL, cell.verdict is Verdict.PASS
