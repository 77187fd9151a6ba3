from playwright.sync_api import expect

from tests.support.browser import export_html, printed_sheets, serving, show, watched_page
from verifleet.web import export
from verifleet.web.grid import short_names

SUITE = {"s": "FAIL", "s/alpha": "PASS", "s/beta": "FAIL", "s/gamma": "BLOCKED", "t": "PASS"}


def rows(page):
    return page.locator("#grid .label a")


def test_a_search_and_the_counts_are_of_the_hosts_that_are_shown(page, past, tmp_path):
    past.run({"a": {"io.max": "BLOCKED", "cpu.max": "PASS"}, "b": {"io.max": "PASS", "cpu.max": "BLOCKED"}})
    past.run({"a": {"io.max": "BLOCKED", "cpu.max": "PASS"}, "b": {"io.max": "PASS", "cpu.max": "BLOCKED"},
              "c": {"pids.max": "UNREACHABLE"}})  # fmt: skip
    show(page, tmp_path, export_html(past.store), "#text=blocked&on=a")
    expect(rows(page)).to_have_text(["io.max"])
    expect(page.locator("[data-verdict]:visible span:last-child")).to_have_text(["0", "0", "1", "0", "0"])
    page.fill("#on", "")
    page.fill("#text", "c*.m?x")
    expect(rows(page)).to_have_text(["cpu.max"])
    page.fill("#text", "resume")  # which only the remedy says
    expect(rows(page)).to_have_text(["pids.max"])


def test_a_suite_is_folded_to_its_failures_until_it_is_opened_or_searched(page, past, tmp_path):
    past.run({"h": SUITE})
    show(page, tmp_path, export_html(past.store))
    expect(rows(page)).to_have_text(["s", "beta", "t"])
    rows(page).first.press(" ")
    expect(rows(page)).to_have_text(["s", "alpha", "beta", "gamma", "t"])
    page.click(".fold")
    page.fill("#text", "gam")
    expect(rows(page)).to_have_text(["s", "gamma"])


def test_a_double_click_opens_that_cell_and_moves_nothing(page, past, tmp_path):
    past.run({f"h{n}": {"a": "PASS", "b": "FAIL" if n in (5, 22) else "PASS"} for n in range(24)})
    show(page, tmp_path, export_html(past.store))
    for failed, host in zip(page.locator("td.FAIL").all(), ("h5", "h22"), strict=True):
        box = failed.bounding_box()
        page.mouse.dblclick(box["x"] + 5, box["y"] + 5, delay=100)
        expect(page.locator("#detail h2")).to_have_text(f"b on {host}")
        assert failed.bounding_box() == box
        page.click("#close")


def test_a_file_with_no_room_for_every_panel_keeps_those_with_news(page, past, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_MOST_PANELS", 130)
    past.run({"h": SUITE})
    show(page, tmp_path, export_html(past.store), "#verifier=s/gamma&host=h")
    expect(page.locator("#detail header")).to_contain_text("it said BLOCKED")
    expect(page.locator("#detail pre")).to_have_text("verifleet show --run 1 -- s/gamma h")
    page.click(".case td.FAIL")
    expect(page.locator("#detail .readings")).to_contain_text("42")


def test_a_panel_says_that_it_is_loading_and_tries_again(page, project, past):
    past.run({"h": {"a": "PASS", "b": "FAIL"}})
    held = []
    with serving(project) as address:
        page.goto(address)
        page.click("td.PASS")
        expect(page.locator("#detail header .badge")).to_have_text("PASS")
        page.route("**/panel?*", lambda route: held.append(route), times=1)
        page.click("td.FAIL")
        expect(page.locator("#detail")).to_have_text("Loading b on h…")
        while not held:
            page.wait_for_timeout(10)
        held[0].abort()
        expect(page.locator("#retry")).to_be_visible()
        expect(page.locator("#detail header .badge")).to_have_text("FAIL")


def test_print_has_every_host_and_a_heading_on_each_sheet(page, past, tmp_path):
    hosts = {
        f"host-{n:02}": {f"v{m}": "FAIL" if n > 21 and m == 69 else "PASS" for m in range(70)}
        for n in range(24)
    }
    past.run(hosts)
    show(page, tmp_path, export_html(past.store))
    sheets = printed_sheets(page, tmp_path)
    with_cells = [sheet for sheet in sheets if sheet.count("✓") > 2]
    assert len(with_cells) > 2
    assert all("Run 1: hosts " in sheet for sheet in with_cells)
    assert all(host in "".join(with_cells) for host in hosts)
    assert "".join(sheets).count("✓") == 24 * 70 - 2 + 1  # one is in the legend


def test_without_scripts_the_verdicts_are_still_there(browser, past, tmp_path):
    past.run({"h": SUITE})
    with watched_page(browser, java_script_enabled=False) as page:
        show(page, tmp_path, export_html(past.store))
        expect(page.locator("td:visible")).to_have_class(["FAIL", "PASS"])


def test_long_host_names_are_cut_where_they_are_alike():
    names = [f"ci-runner-europe-{zone}-rack12-node-{n}.lab" for zone in ("east", "west") for n in (1, 2)]
    assert list(short_names([*names, "ci-small"]).values()) == [
        *(f"ci-runner…{zone}…{n}…" for zone in ("east", "west") for n in (1, 2)),
        "ci-small",
    ]
