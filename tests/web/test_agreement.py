"""The server gives the answers of the commands, whatever has happened to the store."""

from tests.support.browser import export_html, show
from tests.support.past import facts
from tests.support.project import FAILS, PASSES
from tests.web.test_server import client_of
from verifleet.hosts.host import Host
from verifleet.results.result import Judgement, Result
from verifleet.results.status import Status
from verifleet.store.settling import Answer
from verifleet.web.views import RunViews
from verifleet_agent.contract.verdicts import Verdict


def test_a_database_that_was_replaced_is_not_served_any_longer(project):
    project("run", project.script("v.sh", PASSES))
    with client_of(project) as client:
        assert "none failed" in client.get("/").text
        (project.folder / ".verifleet").rename(project.folder / "old")
        project("run", project.script("v.sh", FAILS))
        assert "1 verifier failed" in client.get("/").text


def test_no_host_is_ranked_by_an_imported_run(project):
    project("import", project.write("log", "1..1\nok 1 a\n"), "--verifier", "s", "--host", "far")
    with client_of(project) as client:
        assert client.get("/api/runs/1/where?verifier=s").json()["hosts"] == []


def test_a_case_is_ranked_by_its_own_results(project, past):
    past.run({"a": {"s": "PASS", "s/one": "PASS", "s/two": "PASS"}})
    past.run({"b": {"s": "PASS", "s/one": "PASS", "s/two": "BLOCKED"}})
    views = RunViews(past.store, past.store.results.matrix(), hosts={"a": Host("a", "local")})
    assert views.capability.ranking(views.row("s/two")).qualifying == ["a"]
    assert views.capability.parted(views.overview.measured_by(0)) == ([], [views.row("s/two")])
    with client_of(project) as client:
        standings = [client.get(f"/api/runs/2/where?verifier=s/{case}").json() for case in ("one", "two")]
    assert [ranking["hosts"][0]["standing"] for ranking in standings] == ["proven", "no"]


def test_the_list_of_runs_changes_with_an_earlier_run_that_is_still_going(project, past):
    going = past.run({"h": {"v": "UNREACHABLE"}}, finish=False)
    past.run({"h": {"w": "PASS"}})
    with client_of(project) as client:
        before = client.get("/runs").headers["etag"]
        [share] = past.store.delivery.shares(going)
        past.store.delivery.settle([Answer(share.pending[0].id, Judgement(Result(Verdict.FAIL)))])
        assert client.get("/runs").headers["etag"] != before


def test_a_comparison_shows_a_failure_among_many_new_cells(project, past):
    past.run({"h": {"first": "PASS"}})
    past.run({"h": {**{f"v{number}": "PASS" for number in range(250)}, "zz": "FAIL"}})
    with client_of(project) as client:
        assert "it said FAIL" in client.get("/compare?before=1&after=2").text


def test_imported_facts_are_no_change_to_the_host(project, past):
    for kind, version in (("run", "6.12.1"), ("import", "5.4.1"), ("run", "6.12.1")):
        past.run({"h": {"v": "PASS"}}, kind=kind, seen={"h": facts(version)})
    with client_of(project) as client:
        assert "None in 2 probes" in client.get("/runs/3/panel?host=h").text


def test_a_run_is_not_good_while_a_row_shows_no_measurement(past):
    past.run({"h": {"v": "PASS BLOCKED"}})
    matrix = past.store.results.matrix()
    assert (matrix.unmeasured, matrix.status) == (["v"], Status.NOT_PROVEN)


def test_a_failure_in_doubt_has_all_its_letters(page, project, past):
    past.run({"h": {"v": "FAIL ERROR"}})
    show(page, project.folder, export_html(past.store, waived={("v", "h"): "waived"}))
    letters = page.locator("#grid td.FAIL").evaluate("(cell) => getComputedStyle(cell, '::after').content")
    assert letters.replace('"', "").replace(" ", "") == "wd"
