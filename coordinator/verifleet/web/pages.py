"""The server's pages, by address."""

from collections.abc import Callable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Request, Response
from fastapi.responses import HTMLResponse

from verifleet.web.api import READS, OptionalId
from verifleet.web.comparison import comparison_page
from verifleet.web.rendering import Layout, render_page
from verifleet.web.site import Site


def router(site: Site) -> APIRouter:
    routes = APIRouter()

    @routes.api_route("/", methods=READS)
    def latest(request: Request) -> Response:
        if not site.database.has_runs():
            return _live(request, "empty", lambda: render_page("empty.html", Layout.LIVE, version="empty"))
        return one_run(request, "latest")

    @routes.api_route("/runs", methods=READS)
    def runs(request: Request, before: OptionalId = None, compare: OptionalId = None) -> Response:
        def write() -> str:
            tallies, older = site.runs(before)
            return render_page(
                "runs.html", Layout.LIVE, tallies=tallies, older=older, compare=compare, version=version
            )

        version = site.version_of_runs()
        return _live(request, version, write)

    @routes.api_route("/runs/{run}", methods=READS)
    def one_run(request: Request, run: str) -> Response:
        def write() -> str:
            with site.reading(place) as reading:
                return reading.page

        place = site.place(run)
        return _live(request, place.version, write)

    @routes.api_route("/runs/{run}/panel", methods=READS)
    def panel(run: str, verifier: str = "", host: str = "") -> Response:
        with site.reading(site.place(run)) as reading:
            return HTMLResponse(reading.panels.named(verifier, host))

    @routes.api_route("/runs/{run}/file", methods=READS)
    def collected(run: str, verifier: str, host: str, attempt: int, name: str) -> Response:
        """Always a download: a browser must never take a host's file for a page of ours."""
        with site.reading(site.place(run)) as reading:
            file = reading.views.collected(verifier, host, attempt, name)
        saving = f"attachment; filename*=UTF-8''{quote(name.rpartition('/')[2], safe='')}"
        return Response(file.content, 200, {"Content-Disposition": saving}, "application/octet-stream")

    @routes.api_route("/compare", methods=READS)
    def two_runs(before: str, after: str) -> Response:
        return HTMLResponse(comparison_page(site.between_runs(before, after)))

    @routes.api_route("/compare/subjects", methods=READS)
    def two_subjects(before: str, after: str) -> Response:
        return HTMLResponse(comparison_page(site.between_subjects(before, after)))

    @routes.api_route("/fleet", methods=READS)
    def fleet() -> Response:
        return HTMLResponse(site.fleet())

    @routes.api_route("/findings", methods=READS)
    def findings(before: OptionalId = None) -> Response:
        found, older = site.investigations(before)
        return HTMLResponse(render_page("findings.html", Layout.REPORT, found=found, older=older))

    @routes.api_route("/findings/{number}", methods=READS)
    def finding(number: Annotated[int, Path(ge=1, lt=1 << 63)]) -> Response:
        found = site.filled().investigations.one(number)
        return HTMLResponse(render_page(f"{found.kind}.html", Layout.REPORT, it=found))

    return routes


def _live(request: Request, version: str, write: Callable[[], str]) -> Response:
    """A page that keeps asking whether it has changed."""
    headers = {"ETag": f'"{version}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return HTMLResponse(write(), headers=headers)
