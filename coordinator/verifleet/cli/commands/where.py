"""Find the hosts that can measure a claim, and what keeps the others from it.

Each host is proven, ready, fixable, no or unknown. It exits 3 if none is proven or ready.
"""

from collections.abc import Sequence

import click

from verifleet import inputs
from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.catalogue import lookup
from verifleet.catalogue.verifier import Verifier
from verifleet.cli import context
from verifleet.cli.options import artifact_option, json_option, location_options, on_option, subject_option
from verifleet.cli.streams import say
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.reports import words
from verifleet.reports.details import print_result
from verifleet.reports.documents import cell_document
from verifleet.reports.page import Page, verdict_span
from verifleet.reports.where import print_ranking, ranking_document
from verifleet.results.matrix import Matrix
from verifleet.results.status import Status
from verifleet.where import survey, trying
from verifleet.where.ranking import Question, rank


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
    if pattern is None and (run or not needs):
        raise UsageError(
            "No verifier is named", "Name one, or ask about facts alone with --needs and no --run."
        )
    if names and (as_json or run):
        raise UsageError("--names prints nothing but names", "Leave out --json and --run, or --names.")
    if (subject is not None or paths) and not run:
        raise UsageError(
            f"{'--subject labels' if subject else '--artifact is sent with'} a run",
            "Add --run, or leave it out.",
        )
    if lab and not run:
        raise UsageError("--lab boots a guest to measure in", "Add --run, or leave it out.")
    config = context.load_config()
    more = inputs.parse_conditions(needs, "--needs")
    verifier = None if pattern is None else _only_verifier(config, pattern)
    question = Question.about(verifier, more) if verifier else Question("", more)
    targets = selection.select(config.hosts, on)
    with context.open_store(config) as store:
        artifacts = read_artifacts(paths, store.blobs)
        known = (survey.recall if cached else survey.probe)(store, targets, question.to_probe)
        ranking = survey.rankings(store, [verifier], known, more)[0] if verifier else rank(question, known)
        if lab and verifier:
            ranking = trying.with_lab_host(store, verifier, ranking, more)
        search = (
            trying.search(store, verifier, ranking, targets, more, subject, artifacts)
            if run and verifier
            else None
        )
    ranking, tried = (search.ranking, search.tried) if search else (ranking, ())
    if as_json:
        cells = [{"run": matrix.run.id, **cell_document(cell)} for matrix in tried for cell in matrix.cells]
        context.print_json({**ranking_document(ranking), **({"cells": cells} if run else {})})
    elif names:
        for host in ranking.qualifying:
            click.echo(host)
    else:
        print_ranking(Page(), ranking, cached=cached)
        _print_tried(Page(), tried)
    if search:
        for attempt in search.unanswered:
            say(f"{attempt.host} has not answered for this subject: `verifleet resume {attempt.run}`.")
        return search.status
    return Status.GOOD if ranking.qualifying else Status.NOT_PROVEN


def _only_verifier(config: Config, pattern: str) -> Verifier:
    verifiers = lookup.select(config, [pattern])
    if len(verifiers) > 1:
        matched = words.listing([verifier.name for verifier in verifiers])
        raise UsageError(f"{pattern!r} matches {matched}", "Name one, or use `verifleet coverage`.")
    return verifiers[0]


def _print_tried(page: Page, tried: Sequence[Matrix]) -> None:
    if tried:
        page.line()
    for matrix in tried:
        cell = matrix.cells[0]
        page.line(f"Run {matrix.run.id}: ", verdict_span(cell.verdict), f" on {cell.host}")
        if matrix is tried[-1]:
            print_result(page, cell.result)
            for _, promise in matrix.broken_promises:
                page.line(f"Broken promise: {promise}", indent=2)
