"""The same views in Chromium, from the file and from the server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import export_html, serving, watched_page
from verifleet.store import open_store

ROWS = ["memory.peak", "memory.reset", "core.moves", "swap.counts"]


@pytest.fixture(scope="module", params=["file", "server"])
def address(request, fleet):
    if request.param == "server":
        with serving(fleet) as served:
            yield f"{served}/"
        return
    with open_store(fleet.database_url) as store:
        fleet.write("matrix.html", export_html(store))
    yield (fleet.folder / "matrix.html").as_uri()


def expect_grid(page, rows, hosts=("old", "mid", "new")):
    expect(page.locator("#grid tbody .label a:visible")).to_have_text(list(rows))
    expect(page.locator("#grid .host a:visible")).to_have_text(list(hosts))
    expect(page.locator("#grid td:visible")).to_have_count(len(rows) * len(hosts))


def test_the_first_screen_says_what_failed_what_changed_and_what_nobody_measures(page, address):
    page.goto(address)
    expect(page.locator("h1")).to_have_text("1 verifier failed on 1 host")
    expect(page.locator("#failed li")).to_contain_text(
        ["memory.peak new it said FAIL", "swap.counts Broke on old"]
    )
    changes = page.locator("#changed li")
    expect(changes).to_contain_text(["regressed memory.peak", "lost swap.counts"])
    expect(changes).to_contain_text(["kernel.version: 6.12.1 → 6.12.2", "swap.bytes: 268435456 → 0"])
    expect(page.locator("#unmeasured a.name")).to_have_text(["memory.reset", "swap.counts"])
    expect(page.locator("#grid .area b")).to_have_text(["memory", "core", "swap"])
    expect(page.locator("#grid .count")).to_have_text(["2/3", "0/3", "3/3", "0/3"])
    expect(page.locator("#grid .host")).to_contain_text(["5.10.9hybrid", "6.1.5v2·ctr", "6.12.2v2"])
    assert len(set(page.locator(".filters .mark:visible").all_inner_texts())) == 5


def test_filters_combine_and_their_address_restores_them(page, address):
    page.goto(address)
    page.fill("#text", "MEMORY")
    expect_grid(page, ["memory.peak", "memory.reset"])
    page.fill("#on", "cgroup.mode=v2, kernel.version>=6.1")
    page.click("[data-verdict=FAIL]")
    expect_grid(page, ["memory.peak"], ["mid", "new"])
    expect(page.locator("#grid .count:visible")).to_have_text("2/2")

    shared = page.url
    page.goto("about:blank")
    page.goto(shared)
    expect_grid(page, ["memory.peak"], ["mid", "new"])
    expect(page.locator("#text")).to_have_value("MEMORY")
    expect(page.locator("[aria-pressed=true]")).to_have_text(re.compile("Fail 1"))

    page.click("#clear")
    expect_grid(page, ROWS)
    page.click("#disagree")
    expect_grid(page, ["memory.peak"])
    page.fill("#on", "new")
    expect(page.locator("#nothing")).to_be_visible()
    page.fill("#on", "cgroup.mode=v3")
    expect(page.get_by_role("alert")).to_contain_text("Choose from v1, hybrid, v2, none")


def test_a_cell_leads_to_its_verifier_and_its_host_and_back(page, address):
    page.goto(address)
    page.click("#grid td.FAIL")
    detail = page.locator("#detail")
    expect(detail.locator("h2")).to_have_text("memory.peak on new")
    expect(detail.locator(".readings tr").first).to_have_text("answer42")
    expect(detail.locator(".attempt .badge")).to_have_text(["FAIL", "PASS"])
    expect(detail.locator("pre:visible")).to_have_text(
        ["verifleet run memory.peak --on new --subject rc1", "all it printed"]
    )

    detail.get_by_role("link", name="memory.peak").click()
    expect(detail.locator("#where tr")).to_contain_text(["proven", "no"])
    expect(detail.locator("#where tr").first.locator("a")).to_have_text(["mid", "new"])
    expect(detail.locator("#split")).to_contain_text("containertruefalse")
    expect(detail.locator("#readings path.PASS")).to_have_count(4)
    expect(detail.locator("#readings path.FAIL")).to_have_text("new, run 2: 42")
    expect(detail.locator("#history tr", has_text="flaky").locator("a")).to_have_text("new")

    page.go_back()
    expect(detail.locator("h2")).to_have_text("memory.peak on new")
    detail.get_by_role("link", name="new", exact=True).click()
    expect(detail.locator("#fact-changes")).to_contain_text("kernel.version 6.12.1 → 6.12.2")
    expect(detail.locator("#facts")).to_contain_text("cgroup.modev2")
    expect(detail.locator("#unblock a")).to_have_text(["memory.reset", "swap.counts"])


def test_a_shared_link_opens_its_cell_or_says_that_there_is_none(page, address):
    page.goto(f"{address}#verifier=swap.counts&host=old")
    expect(page.locator("#detail header")).to_contain_text("ERROR")
    expect(page.locator("[aria-selected=true]")).to_have_class(re.compile("ERROR"))
    expect(page.locator("[aria-selected=true]")).to_be_focused()
    page.evaluate("() => { navigator.clipboard.writeText = async (text) => (window.copied = text) }")
    page.click("#share")
    lasting = f"{address}runs/2" if address.startswith("http") else address
    assert page.evaluate("() => window.copied") == f"{lasting}#verifier=swap.counts&host=old"
    page.goto(f"{address}#verifier=swap.counts&host=gone")
    expect(page.locator("#detail")).to_have_text("This run has nothing for swap.counts on gone.")


def test_the_keyboard_alone_filters_moves_opens_and_closes(page, address):
    page.goto(address)
    page.keyboard.press("/")
    page.keyboard.type("memory")
    for _ in range(9):  # past the other filters
        page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("memory.peak")
    for key in ("End", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail h2")).to_have_text("memory.peak on new")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#detail h2")).to_have_text("memory.peak on mid")
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    for key in ("ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_accessible_name("memory.reset on mid: BLOCKED")


def test_the_age_is_that_of_the_reading_and_old_results_stand_out(page, address):
    page.clock.install()
    page.goto(address)
    age = page.locator("#masthead time")
    expect(age).to_have_class("age")
    page.clock.fast_forward(3 * 86_400_000 + 60_000)
    expect(age).to_have_text("3 days ago")
    expect(age).to_have_class("age stale")


def test_a_phone_in_the_dark_keeps_the_headers_in_sight(browser, address):
    with watched_page(browser, viewport={"width": 360, "height": 490}, color_scheme="dark") as page:
        page.goto(address)
        expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 25)")
        page.evaluate("() => document.querySelector('main').scrollTo(1e4, 1e4)")
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360
        expect(page.locator("#grid .host a").last).to_be_in_viewport()
        expect(page.locator("#grid .label a").last).to_be_in_viewport(ratio=1)
        page.locator("#grid td").last.click()
        expect(page.locator("#detail h2")).to_be_in_viewport(ratio=1)
