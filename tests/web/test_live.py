from playwright.sync_api import expect

from tests.support.browser import serving
from tests.support.project import FAILS, PASSES


def test_an_empty_store_says_how_to_start_and_then_follows_a_real_run(page, project):
    gate = project.folder / "gate"
    wait = f"while [ ! -e '{gate}' ]; do sleep 0.05; done"
    scripts = [
        project.script("first.sh", PASSES),
        project.script("second.sh", f"{wait}; {FAILS}", timeout=600),
    ]
    with serving(project) as address:
        page.goto(address)
        expect(page.locator("main")).to_contain_text("verifleet run")
        assert not (project.folder / ".verifleet").exists()

        run = project.start("run", *scripts)
        try:
            expect(page.locator("#grid td")).to_have_class(["PASS", "UNREACHABLE"])
            expect(page.locator(".headline")).to_contain_text("1 with no answer yet")
            expect(page.locator("#summary li")).to_have_count(0)
            page.fill("#text", "second")
            page.click("#grid td.UNREACHABLE")
            expect(page.locator("#detail header .badge")).to_have_text("UNREACHABLE")
        finally:
            gate.touch()
            project.finish(run)

        expect(page.locator("#detail header .badge")).to_have_text("FAIL")
        expect(page.locator("#grid td:visible")).to_have_class(["FAIL"])
        expect(page.locator("#masthead")).not_to_contain_text("not finished")
        expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#offline")).to_be_visible()
