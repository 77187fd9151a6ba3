"""What holds on paper for every page."""

import re

from playwright.sync_api import expect

from tests.support.browser import export_html, printed_sheets, serving, show


def test_an_age_is_printed_as_a_date_and_is_an_age_again_afterwards(page, project, past):
    past.run({"h": {"v": "PASS"}})
    with serving(project.configure({"h": {"transport": "local"}})) as address:
        for path in ("runs", "fleet"):
            page.goto(f"{address}/{path}")
            age = page.locator("time.age").first
            on_screen, printed = age.inner_text(), "".join(printed_sheets(page, project.folder))
            assert age.get_attribute("title") in printed
            assert not re.search("ago|just now", printed)
            expect(age).to_have_text(on_screen)


def test_the_failures_that_are_folded_away_are_printed(page, project, past):
    past.run({"h": {f"v{number}": "FAIL" for number in range(6)}})
    show(page, project.folder, export_html(past.store))
    assert printed_sheets(page, project.folder)[0].count("it said FAIL") == 6
    expect(page.locator("#failed details")).not_to_have_attribute("open", "")


def test_no_count_is_broken_over_two_lines_beside_a_long_name(page, project):
    host = "a-host-with-a-name-so-long-that-its-column-wants-all-the-room-there-is"
    too_new = {f"v{number}": {"command": ["true"], "needs": ["kernel.version>=99"]} for number in range(100)}
    project.configure({host: {"transport": "local"}}, verifiers=too_new)("probe")
    with serving(project) as address:
        page.goto(f"{address}/fleet")
        cannot = page.locator("#hosts td.number").nth(3).inner_text()
        assert int(cannot) >= len(too_new)
        assert cannot in "".join(printed_sheets(page, project.folder)).split()
