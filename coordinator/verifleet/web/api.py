"""The JSON API. Where a command has `--json`, its route gives the same keys."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Response

from verifleet.reports.changes import diff_document
from verifleet.reports.documents import (
    Document,
    artifact_documents,
    cell_detail_document,
    matrix_document,
    timestamp,
)
from verifleet.reports.timelines import history_document
from verifleet.reports.where import ranking_document
from verifleet.store.browsing import Tally
from verifleet.web.site import Site
from verifleet.web.views import RunViews
from verifleet.where import survey
from verifleet_agent.contract.verdicts import Verdict

READS = ["GET", "HEAD"]
OptionalId = Annotated[int | None, Query(ge=1, lt=1 << 63)]


def router(site: Site) -> APIRouter:
    routes = APIRouter()

    def views_of(run: str) -> RunViews:
        with site.reading(site.place(run)) as reading:
            return reading.views

    @routes.api_route("/runs", methods=READS)
    def runs(before: OptionalId = None) -> Response:
        tallies, older = site.runs(before)
        return answer({"runs": list(map(_run_document, tallies)), "before": older})

    @routes.api_route("/runs/{run}", methods=READS)
    def matrix(run: str) -> Response:
        return answer(matrix_document(views_of(run).matrix))

    @routes.api_route("/runs/{run}/cell", methods=READS)
    def cell(run: str, verifier: str, host: str) -> Response:
        views, results = views_of(run), site.store.results
        found = views.cell(verifier, host)
        claim = results.verifier(found.shown).claim
        outputs = list(map(results.output, found.attempts))
        return answer(cell_detail_document(found, views.matrix.run.subject, claim, outputs))

    @routes.api_route("/runs/{run}/diff", methods=READS)
    def diff(run: str) -> Response:
        with site.reading(site.place(run)) as reading:
            return answer(diff_document(reading.views.diff))

    @routes.api_route("/runs/{run}/where", methods=READS)
    def where(run: str, verifier: str) -> Response:
        views = views_of(run)
        row = views.row(verifier)
        return answer(
            ranking_document(survey.ranking_in_run(views.matrix, row, views.capability.declared(row)))
        )

    @routes.api_route("/history", methods=READS)
    def history(verifier: str, last: Annotated[int, Query(ge=1, le=1000)] = 20) -> Response:
        return answer(history_document(verifier, site.history(verifier, last)))

    @routes.api_route("/compare", methods=READS)
    def two_runs(before: str, after: str) -> Response:
        return answer(diff_document(site.between_runs(before, after)))

    @routes.api_route("/compare/subjects", methods=READS)
    def two_subjects(before: str, after: str) -> Response:
        return answer(diff_document(site.between_subjects(before, after)))

    @routes.api_route("/findings", methods=READS)
    def findings(before: OptionalId = None) -> Response:
        found, older = site.investigations(before)
        return answer({"findings": [{**vars(it), "at": timestamp(it.at)} for it in found], "before": older})

    return routes


def answer(document: Document, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, as the commands print it, which any text from a host survives."""
    return Response(json.dumps(document), status, headers, "application/json")


def _run_document(tally: Tally) -> Document:
    run = tally.run
    return {
        "run": run.id,
        "kind": run.kind,
        "subject": run.subject,
        "artifacts": artifact_documents(run.artifacts),
        "started_at": timestamp(run.started_at),
        "finished_at": timestamp(run.finished_at),
        "counts": {verdict.value: tally.cells[verdict] for verdict in Verdict},
        "imported": tally.imported,
        "hides_a_doubt": tally.hides_a_doubt,
    }
