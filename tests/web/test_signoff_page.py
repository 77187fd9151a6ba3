import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import printed_sheets, show
from tests.support.evidence import History, waive
from tests.support.project import PASSES
from verifleet.web.signoff import signoff_html

POLICY = '[[require]]\nverifiers = ["peak"]\non_each = ["swap.bytes>0", "swap.bytes=0"]\n'
MARKUP = "<script>window.obeyed = true</script>"


def show_decision(page, folder, decision):
    show(page, folder, signoff_html(decision, ["verifleet", "--db", "x"]))


@pytest.mark.parametrize(
    ("waiver", "ruling", "standing"), [("", "REJECTED", "failed"), (waive(), "ACCEPTED", "waived")]
)
def test_a_fail_is_shown_as_failed_or_waived_and_never_as_passed(page, tmp_path, waiver, ruling, standing):
    show_decision(
        page, tmp_path, History().add("PASS").add("FAIL", "swap", reason=MARKUP).decide(POLICY + waiver)
    )
    expect(page.locator(".ruling strong")).to_have_text(ruling)
    expect(page.locator(".requirements .standing")).to_have_text([standing, "passed"])
    expect(page.locator(".requirements li").first).to_contain_text(MARKUP)
    expect(page.locator("#waivers tr", has_text="mm team")).to_have_count(bool(waiver) + 0)
    assert page.evaluate("() => window.obeyed") is None


def test_what_is_missing_comes_with_its_command_and_prints_dark_on_white(page, tmp_path):
    show_decision(page, tmp_path, History().add("PASS").add("PASS", "swap", imported=True).decide(POLICY))
    page.emulate_media(media="print", color_scheme="dark")
    expect(page.locator(".ruling strong")).to_have_text("NOT PROVEN")
    expect(page.locator(".requirements li").first).to_contain_text("imported")
    expect(page.locator(".requirements pre")).to_have_text(
        "verifleet --db x run peak --on 'swap.bytes>0' --subject rc1"
    )
    expect(page.locator("body")).to_have_css("color", "rgb(27, 31, 36)")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 1


def test_on_paper_what_decided_it_comes_first_and_every_sheet_says_what_it_is_about(page, project, tmp_path):
    project.configure({"a": {"transport": "local"}})
    for number in range(40):
        project.script(f"checks/met-{number}.sh", PASSES)
    project.script("checks/never.sh", PASSES, needs=["cpu.count=0"])
    policy = '[[require]]\nverifiers = ["checks"]\non_each = ["cpu.count>0"]\n' + "# a remark\n" * 120
    project.write("policy.toml", policy)
    project("run", "checks", "--subject", "rc1")
    assert project("signoff", "policy.toml", "--subject", "rc1", "--html", "s.html").status == 3
    page.goto((project.folder / "s.html").as_uri())
    first, *others = printed_sheets(page, tmp_path)
    assert first.index("This cannot be met") < first.index("Met on")
    assert "To supply" not in first and "just now" not in first
    assert len(others) > 1
    assert all("rc1, NOT PROVEN" in sheet for sheet in others)
    assert all("Met on cpu.count>0" in sheet for sheet in others if "met-" in sheet)
    assert all("Policy" in sheet for sheet in others if "a remark" in sheet)
