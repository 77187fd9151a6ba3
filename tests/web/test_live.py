from playwright.sync_api import expect

from tests.support.browser import export_html, serving, show
from tests.support.past import verifier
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
            expect(page.locator("#grid td")).to_have_class(["PASS", "WAITING running"])
            expect(page.locator(".headline")).to_contain_text("1 with no answer yet")
            expect(page.locator("#summary li")).to_have_count(0)
            page.fill("#text", "second")
            page.click("#grid td.running")
            expect(page.locator("#detail header .badge")).to_have_text("running")
        finally:
            gate.touch()
            project.finish(run)

        expect(page.locator("#detail header .badge")).to_have_text("FAIL")
        expect(page.locator("#grid td:visible")).to_have_class(["FAIL"])
        expect(page.locator("#masthead")).not_to_contain_text("not finished")
        expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#offline")).to_be_in_viewport()


def test_a_live_run_of_24_hosts_leaves_its_reader_alone(page, project):
    project.configure({f"h{n:02}": {"transport": "local"} for n in range(24)})
    gates = [project.folder / name for name in ("first", "second")]
    waits = [f"while [ ! -e '{gate}' ]; do sleep 0.5; done; {PASSES}" for gate in gates]
    scripts = [
        project.script("a.sh", FAILS),
        *(project.script(f"{name}.sh", wait, timeout=600) for name, wait in zip("bc", waits, strict=True)),
    ]
    page.set_viewport_size({"width": 1000, "height": 420})
    looking = """() => ({
        at: document.activeElement.ariaLabel,
        chosen: getSelection().toString(),
        scrolled: [document.querySelector("main").scrollLeft, document.querySelector("#panel").scrollTop],
    })"""
    with serving(project) as address:
        run = project.start("run", *scripts)
        try:
            page.goto(address)
            expect(page.locator("#grid td")).to_have_class(
                [marks for marks in ("FAIL", "WAITING running", "WAITING queued") for _ in range(24)]
            )
            expect(page.locator("#unfinished")).to_contain_text("last answer")
            page.goto(f"{page.url}#verifier=a&host=h20")
            page.locator("#detail .command pre").evaluate("""(command) => {
                getSelection().selectAllChildren(command);
                command.closest("#panel").scrollTop = 40;
            }""")
            before = page.evaluate(looking)
            assert before["at"] == "a on h20: FAIL" and before["chosen"] and all(before["scrolled"])
            with page.expect_response("**/panel?*"):
                gates[0].touch()
            expect(page.locator("#grid td.PASS")).to_have_count(24)
            assert page.evaluate(looking) == before
        finally:
            for gate in gates:
                gate.touch()
            project.finish(run)


def test_a_run_that_has_stopped_answering_stands_out(page, past, tmp_path):
    past.run({"a": {"v": "PASS"}, "b": {"v": "UNREACHABLE"}}, finish=False)
    page.clock.install()
    show(page, tmp_path, export_html(past.store))
    expect(page.locator("#unfinished time")).to_have_class("age")
    page.clock.fast_forward(3 * 3_600_000 + 60_000)
    expect(page.locator("#unfinished time.stale")).to_have_text("3 hours ago")


def test_the_list_of_runs_tells_a_host_that_was_given_up_from_one_that_is_awaited(page, project, past):
    run = past.run({host: {"v": "UNREACHABLE"} for host in ("down", "slow", "slower")}, finish=False)
    [down] = (share for share in past.store.delivery.shares(run) if share.host == "down")
    past.store.delivery.explain([down.pending[0].id], "not started: no route", "Mend it")
    with serving(project) as address:
        page.goto(f"{address}/runs")
        expect(page.locator("#runs .counts > span")).to_have_text(["1 ?", "2 …"])


def test_a_retry_in_a_finished_run_is_awaited_like_any_other_attempt(page, project, past):
    run = past.run({"h": {"broke": "ERROR", "passed": "PASS"}})
    [retry] = past.store.delivery.add_attempts(run, "h", [verifier("broke")])
    with serving(project) as address:
        page.goto(f"{address}/runs")
        expect(page.locator("#runs .counts > span")).to_have_text(["1 ✓", "1 …"])
        page.goto(f"{address}/runs/{run}")
        expect(page.locator("#grid td.queued")).to_have_count(1)
        expect(page.locator("#unfinished")).to_contain_text("last answer")

        past.store.delivery.explain([retry.id], "not started: no route", "Mend it")
        expect(page.locator("#grid td.UNREACHABLE")).to_have_count(1)
        expect(page.locator("#unfinished")).to_have_count(0)
