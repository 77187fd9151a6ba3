"""Where the pages put bisections, explorations, kernel faults, known defects, artifacts and files."""

import hashlib
from pathlib import Path

from playwright.sync_api import expect

from tests.bisect.test_command import BAD, Program
from tests.support.browser import export_html, get_json, serving, show
from tests.support.project import FAILS
from verifleet.explore.discrepancies import Discrepancy, Kind
from verifleet.explore.exploration import Exploration
from verifleet.reports.explore import exploration_document
from verifleet.results import defects
from verifleet.results.result import Failure, Result
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Verdict

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_bisection_is_listed_and_shown_with_its_cell_but_is_no_run(page, project):
    program = Program(project)
    program.commit()
    culprit = program.commit(MARKUP, **{"a.part": BAD})
    told = program.bisect("--json").json
    assert project("matrix").status == 2
    project("run", "check", "--artifact", program.folder / "a.part")
    with serving(project) as address:
        [kept] = get_json(page, f"{address}/api/findings")["findings"]
        assert (kept["kind"], kept["verifier"], kept["document"]) == ("bisect", "check", told)
        page.goto(address)
        page.click("td.FAIL")
        expect(page.locator("#bisection")).to_contain_text(
            f"The culprit is {culprit[:12]} {MARKUP} confirmed"
        )
        page.get_by_role("link", name="Every step of it").click()
        expect(page.locator("#steps tbody tr")).to_have_count(len(told["steps"]) + 1)
        page.get_by_role("link", name="Findings").click()
        expect(page.locator("#findings")).to_contain_text(MARKUP)
        assert page.goto(f"{address}/findings/2").status == 404


def test_the_bisection_of_one_case_is_shown_with_that_case_alone(page, project, past):
    past.run({"h": {"suite": "FAIL", "suite/one": "FAIL", "suite/two": "FAIL"}})
    found = {"seeks": "regression", "culprit": "6.12", "title": None, "confirmed": True, "symptoms": []}
    past.store.investigations.add("bisect", found, ("suite/o*", "h"))
    for case, sections in (("one", 1), ("two", 0)):
        show(page, project.folder, export_html(past.store), f"#verifier=suite/{case}&host=h")
        expect(page.locator("#detail h2")).to_have_text(f"suite/{case} on h")
        expect(page.locator("#bisection")).to_have_count(sections)


def test_a_bisection_keeps_its_answer_when_the_store_is_away(project):
    program = Program(project)
    culprit = program.commit(**{"a.part": BAD})
    ran = program.bisect("--json", "--db", f"sqlite:///{project.write('notes.txt', 'no database ' * 99)}")
    assert (ran.status, ran.json["culprit"]) == (0, culprit)
    assert "The pages will not show this result" in ran.stderr


def test_an_exploration_shows_each_findings_steps_and_the_hosts_that_broke(page, project, past):
    sign = Discrepancy(
        Kind.DIFFERS, ("mkdir a", "read a cpu.weight"), "cpu.weight", {"old": "0", "new": MARKUP}
    )
    problems = {"gone": Result(Verdict.UNREACHABLE, "it did not boot")}
    found = Exploration(7, 500, {"old": 500, "new": 500}, [sign], [(sign, "it is meant")], [], problems)
    past.store.investigations.add("explore", exploration_document(found, [Path("findings/weight.py")]))
    with serving(project) as address:
        page.goto(f"{address}/findings")
        expect(page.locator("#findings")).to_contain_text("1 finding in 500 sequences trouble on 1 host")
        page.get_by_role("link", name="Exploration 1").click()
        expect(page.locator("#new pre")).to_have_text("mkdir a\nread a cpu.weight")
        expect(page.locator("#new tr")).to_have_text(["old0", f"new{MARKUP}"])
        expect(page.locator("#explained")).to_contain_text("it is meant")
        expect(page.locator(".notice")).to_have_text("UNREACHABLE gone: it did not boot")


def test_a_kernel_fault_leads_and_a_known_defect_hides_no_other_failure_of_its_verifier(page, project, past):
    defect = next(each for each in defects.known() if not each.kernels)
    known, warned = Result(Verdict.FAIL, defect.symptom), (Failure("WARNING: at mm/a.c", Fault.WARNING),)
    past.run(
        {
            "a": {defect.verifier: known, "z.warns": Result(Verdict.FAIL, "it warned", failures=warned)},
            "b": {defect.verifier: "FAIL", "z.warns": "PASS"},
        }
    )
    show(page, project.folder, export_html(past.store))

    expect(page.locator("#failed li")).to_contain_text(["kernel warning", "it said FAIL", "known defect"])
    expect(page.locator("#known")).to_have_text("1 of 3 FAILs from known kernel defects")
    page.click("#known a")
    expect(page.locator("#grid .label a")).to_have_text([defect.verifier])
    expect(page.locator("#grid td.FAIL")).to_have_class(["FAIL known", "FAIL"])
    page.click("#faults a")
    page.click("#grid td.fault")
    expect(page.locator("#detail #faults p")).to_have_text("warning WARNING: at mm/a.c")

    past.run({"a": {defect.verifier: known}})
    show(page, project.folder, export_html(past.store))
    page.reload()
    expect(page.locator("h1")).to_have_text("1 verifier failed on 1 host, all from known kernel defects")


def test_an_artifact_has_its_whole_digest_and_a_collected_file_is_a_download(page, project):
    project.configure()
    body = f"printf '\\0<script>' > 'a page.html'; {FAILS}"
    project("run", project.script("v.sh", body, collect=["*.html"]), "--artifact", project.write("app", "1"))
    with serving(project) as address:
        page.goto(address)
        expect(page.locator("#artifacts")).to_contain_text(hashlib.sha256(b"1").hexdigest())
        page.click("td.FAIL")
        with page.expect_download() as saved:
            page.get_by_role("link", name="Download a page.html").click()
        assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (
            "a page.html",
            b"\0<script>",
        )
        assert page.request.get(saved.value.url.replace("page", "book")).status == 404
