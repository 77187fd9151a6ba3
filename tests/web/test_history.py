from playwright.sync_api import expect

from tests.support.browser import export_html, serving, show, watched_page


def test_an_old_run_has_the_history_around_it(page, past, tmp_path):
    past.series("PASS " * 54)
    show(page, tmp_path, export_html(past.store, 10), "#verifier=v&host=h")
    expect(page.locator(".strip .this")).to_have_count(1)
    runs = page.locator(".strip .mark").evaluate_all("(marks) => marks.map((m) => m.title.split(', ')[1])")
    assert runs == [f"run {number}" for number in range(1, 21)]
    assert "run 10," in page.locator(".strip .this").get_attribute("title")


def test_a_plot_has_gaps_follows_one_host_and_leads_to_its_runs(page, project, past):
    for word in ["PASS", "PASS", "BLOCKED", "PASS", "PASS", "BLOCKED"]:
        past.run({"a": {"v": word}, "b": {"v": "PASS"}})
    with serving(project) as address:
        page.goto(f"{address}/#verifier=v")
        line = page.locator("g[data-host=a]")
        expect(line.locator("polyline")).to_have_count(2)
        expect(line.locator("path")).to_have_class(["PASS", "PASS", "gap"] * 2)
        page.click(".legend [data-host=a]")
        expect(page.locator(".plot g")).to_have_class(["followed", "faded"])
        line.locator("a").nth(1).click()
        expect(page.locator("#detail header")).to_contain_text("run 2")
        assert page.url == f"{address}/runs/2#verifier=v&host=a"


def test_the_list_of_runs_follows_the_store_and_fits_a_phone(browser, project, past):
    past.series("PASS")
    with serving(project) as address, watched_page(browser, viewport={"width": 360, "height": 640}) as page:
        page.goto(f"{address}/runs")
        past.run({"h": {word: word for word in ("PASS", "FAIL", "BLOCKED", "ERROR")}}, subject="6.12.9-rc1")
        expect(page.locator("#runs a")).to_have_text(["Run 2", "Run 1"])
        expect(page.locator("#runs .mark.ERROR")).to_be_in_viewport(ratio=1)


def test_hosts_that_failed_are_plotted_first_and_any_host_can_be_flaky(page, past, tmp_path):
    steady, flipping = [f"a{n:02}" for n in range(3)], [f"b{n:02}" for n in range(26)]
    for word in ("FAIL", "PASS"):
        past.run({host: {"v": "PASS" if host in steady else word} for host in steady + flipping})
    show(page, tmp_path, export_html(past.store, 2), "#verifier=v")
    expect(page.locator(".legend button")).to_have_text(flipping[:24])
    expect(page.locator("#history tr", has_text="flaky").locator("a")).to_have_text(flipping)
