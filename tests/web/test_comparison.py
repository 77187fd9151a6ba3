"""Two runs or subjects, side by side."""

from playwright.sync_api import expect

from tests.support.browser import get_json, printed_sheets, serving
from verifleet.results.result import Reading, Result
from verifleet_agent.contract.verdicts import Verdict


def test_from_a_run_to_any_other_with_the_changes_that_diff_gives(page, fleet):
    told = fleet("diff", 1, 2, "--json").json
    with serving(fleet) as address:
        page.goto(address)
        page.get_by_role("link", name="Compare").click()
        page.get_by_role("link", name="Run 1").click()

        assert page.url == f"{address}/compare?before=1&after=2"
        assert get_json(page, f"{address}/api/compare?before=1&after=latest") == told
        expect(page.locator("h1")).to_have_text("1 regressed, 1 lost")
        expect(page.locator(".sides tbody th")).to_have_text(
            [f"{change['verifier']}on {change['host']}" for change in told["changes"]]
        )
        expect(page.locator("#regressed .badge")).to_have_text(["PASS", "FAIL"])
        expect(page.locator("#besides")).to_contain_text("kernel.version: 6.12.1 → 6.12.2")
        assert "it said FAIL" in printed_sheets(page, fleet.folder)[0]

        page.click("#regressed .badge.PASS")
        expect(page.locator("#masthead b").first).to_have_text("Run 1")
        expect(page.locator("#detail h2")).to_have_text("memory.peak on new")


def test_between_subjects_a_fail_stands_though_a_later_run_passed(page, project, past):
    def peak(verdict, bytes):
        return Result(verdict, "too low", readings=(Reading("load", 9), Reading("peak", bytes)))

    old, new = "rc 1&<i>", "rc/2"
    past.run({"h": {"v": peak(Verdict.PASS, 9)}}, subject=old)
    past.run({"h": {"v": peak(Verdict.FAIL, 4)}}, subject=new)
    past.run({"h": {"v": "PASS"}}, subject=new)
    with serving(project) as address:
        page.goto(f"{address}/compare?before=1&after=3")
        expect(page.locator("h1")).to_have_text("No change")
        page.get_by_role("link", name="Compare the two subjects").click()
        expect(page.locator(".card h2")).to_have_text([f"Subject {old}", f"Subject {new}"])
        expect(page.locator("#regressed .differs")).to_have_text(["peak: 9", "peak: 4"])
        as_json = get_json(page, page.url.replace("/compare", "/api/compare"))
        assert as_json == project("diff", "--subjects", old, new, "--json").json

        page.get_by_role("link", name="Swap the sides").click()
        expect(page.locator("h1")).to_have_text("1 fixed")


def test_a_side_that_is_unfinished_or_absent_is_named(page, project, past):
    past.run({"h": {"v": "PASS"}}, subject="rc1")
    past.run({"h": {"v": "UNREACHABLE"}}, finish=False)
    with serving(project) as address:
        page.goto(f"{address}/compare?before=1&after=2")
        expect(page.locator(".card .notice")).to_contain_text("It has not finished")
        for query, words in {
            "?before=1&after=9": "no run 9",
            "?before=1": "The parameter after",
            "/subjects?before=rc1&after=rc2": "No run has the subject 'rc2'",
        }.items():
            assert page.goto(f"{address}/compare{query}").status in (400, 404)
            expect(page.locator("main")).to_contain_text(words)
