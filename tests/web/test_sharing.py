"""An address names one view of one run, and goes on doing so."""

import json
import shlex

from playwright.sync_api import expect

from tests.support.browser import export_html, serving, show
from tests.support.project import FAILS
from verifleet.store import open_store


def test_a_view_of_the_latest_run_stays_with_that_run(page, project, past):
    past.run({"h": {"a": "FAIL", "b": "PASS"}})
    with serving(project) as address:
        page.goto(address)
        page.click("[data-verdict=FAIL]")
        shared = page.url
        assert shared == f"{address}/runs/1#verdict=FAIL"
        past.run({"h": {"a": "PASS", "b": "PASS"}})
        expect(page.locator("[rel=next]")).to_have_text("Run 2 →")
        expect(page.locator("h1")).to_have_text("1 verifier failed on 1 host")


def test_back_restores_the_view_before_typing_and_the_next_run_keeps_it(page, project, past):
    past.run({"h": {"alpha": "FAIL", "beta": "PASS"}})
    past.run({"h": {"alpha": "PASS", "beta": "PASS"}})
    rows = page.locator("#grid .label a")
    with serving(project) as address:
        page.goto(f"{address}/runs/1")
        page.click("td.FAIL")
        page.locator("#text").press_sequentially("alp")
        expect(rows).to_have_text(["alpha"])
        page.go_back()
        expect(rows).to_have_text(["alpha", "beta"])
        expect(page.locator("#detail header .badge")).to_have_text("FAIL")
        page.go_forward()
        page.click("[rel=next]")
        expect(page.locator("#detail header .badge")).to_have_text("PASS")
        expect(rows).to_have_text(["alpha"])


def test_after_a_small_run_a_verifier_has_the_hosts_that_the_command_gives(page, project):
    project.configure({name: {"transport": "local"} for name in ("able", "other")})
    gate = project.folder / "gate"
    blocked = json.dumps({"verdict": "BLOCKED", "reason": "not now"})
    passed = json.dumps({"verdict": "PASS", "readings": {"n": 1}})
    script = project.script("v.sh", f"if [ -e '{gate}' ]; then echo '{blocked}'; exit 2; fi; echo '{passed}'")
    assert project("run", script, "--on", "able").status == 0
    gate.touch()
    project("run", script, "--on", "other")
    told = project("where", script, "--cached", "--json").json["hosts"]
    assert [(host["host"], host["standing"]) for host in told] == [("able", "proven"), ("other", "no")]
    with serving(project) as address:
        page.goto(f"{address}/#verifier=v")
        expect(page.locator("#where tr")).to_contain_text([f"{h['standing']} {h['host']}" for h in told])
        expect(page.locator("#unmeasured a.name")).to_have_count(0)
        expect(page.locator("#elsewhere li")).to_have_text("v on able")
        page.click("#grid .host a")
        expect(page.locator("#unblock li")).to_have_text("v")


def test_the_command_of_a_script_that_was_run_by_path_runs_it_again(page, project):
    project("run", project.script("my checks/peak.sh", FAILS))
    with open_store(project.database_url) as store:
        show(page, project.folder, export_html(store))
    page.click("td.FAIL")
    _, *arguments = shlex.split(page.locator(".command pre").inner_text())
    assert project(*arguments).status == 1
