import json
import subprocess
import sys

import pytest

from tests.support.kit import SOUND, kit_verifier
from tests.support.past import Past
from verifleet.store import open_store

BARE = {
    "verdict": "NOT_MEASURED__BLOCKED",
    "verdict_reason": "no controller",
    "live_measurements": {"peak": None},
}


def pack_and_run(project, verifier):
    """With no site-packages, so that nothing installed here can help it. None of these takes a scratch."""
    assert project("pack", verifier, "-o", "packed.py").status == 0
    done = subprocess.run([sys.executable, "-IS", "packed.py"], cwd=project.folder, capture_output=True)
    assert done.stdout, done.stderr
    project.write("result.json", done.stdout)
    return done.returncode, json.loads(done.stdout)


def test_a_packed_built_in_comes_back_with_its_digest_and_facts_and_is_marked(project):
    name = "process.orphan-to-subreaper"
    status, printed = pack_and_run(project, name)
    ran = project("import", "result.json", "--host", "theirs", "--subject", "rc1", "--json")
    cell = ran.cells[name, "theirs"]
    assert (status, printed["verdict"], ran.status, cell["verdict"], cell["imported"]) == (
        0,
        "PASS",
        0,
        "PASS",
        True,
    )
    assert cell["readings"] == printed["readings"] != {}
    assert cell["digest"] == project("list", name, "--json").json["verifiers"][0]["digest"]
    assert ran.json["subject"] == "rc1" and ran.json["hosts"][0]["facts"]["kernel.release"]
    assert "imported" in project("matrix").stdout
    assert "imported" in project("show", name, "theirs").stdout


def test_a_packed_verifier_checks_its_needs_and_the_cause_comes_back(project):
    status, printed = pack_and_run(
        project, project.write("mine.py", kit_verifier("pass", needs="program.absent"))
    )
    (cell,) = project("import", "result.json", "--json").cells.values()
    assert (status, printed["verdict"], cell["cause"]) == (2, "BLOCKED", "missing-program")


def test_a_packed_suite_comes_back_as_rows_whatever_its_text_holds(project):
    body = "# ''' \\\nprintf '1..1\\nnot ok 1 caf\u00e9\\n'; exit 1"
    status, _ = pack_and_run(project, project.script("suite.sh", body, protocol="ktap"))
    cells = project("import", "result.json", "--host", "h", "--json").cells
    assert (status, cells["suite/caf\u00e9", "h"]["verdict"], cells["suite/caf\u00e9", "h"]["imported"]) == (
        1,
        "FAIL",
        True,
    )


def test_an_edited_or_damaged_result_is_refused_and_nothing_is_stored(project):
    _, printed = pack_and_run(project, project.write("mine.py", SOUND))
    evidence = printed["verifleet"]
    for change, words in (
        ({"verdict": "FAIL"}, "was edited"),
        ({"readings": {"answer": 43}}, "was edited"),
        ({"verifleet": {**evidence, "format": 3}}, "later Verifleet"),
        ({"verifleet": {**evidence, "facts": 3}}, "damaged"),
        ({"verifleet": {**evidence, "protocol": "x"}}, "damaged"),
    ):
        assert (
            words in project("import", project.write("bad.json", json.dumps({**printed, **change}))).refusal
        )
    assert "is a result of mine" in project("import", "result.json", "--verifier", "other").refusal
    assert "no runs" in project("matrix").refusal


def test_pack_replaces_only_its_own_files(project):
    project.write("mine.py", SOUND)
    assert "not a packed verifier" in project("pack", "mine.py", "-o", "mine.py").refusal
    assert [project("pack", "mine.py", "-o", "out.py").status for _ in range(2)] == [0, 0]
    assert "Cannot write" in project("pack", "mine.py", "-o", "absent/out.py").refusal
    assert "Name one verifier" in project("pack", "memory.*", "-o", "out.py").refusal


def test_a_bare_record_is_read_from_a_mail_and_never_passes_for_the_built_in(project):
    name = "memory.peak-survives-child"
    text = f"Here it is:\n$ python3 check.py\n{json.dumps(BARE, indent=2).lower()}\nRegards\n"
    project.write("mail.txt", text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Give --verifier and --host" in project("import", "mail.txt", "--host", "h").refusal
    ran = project("import", "mail.txt", "--verifier", name, "--host", "h", "--json")
    cell = ran.cells[name, "h"]
    assert (ran.status, cell["verdict"], cell["reason"], cell["readings"]) == (
        3,
        "BLOCKED",
        "no controller",
        {"peak": None},
    )
    assert (
        cell["imported"] and cell["digest"] != project("list", name, "--json").json["verifiers"][0]["digest"]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("[1]", "it has no JSON verdict and no suite's report"),
        ('{"results": [],}', "it has no JSON verdict and no suite's report (line 1, column 16"),
        ('{"verdict": "PASS"', "it has no JSON verdict and no suite's report (line 1"),
        ('{"verdict": "PASS", "readings": {"a": null}}', "its verifier"),
    ],
)
def test_what_is_no_result_is_refused(project, text, cause):
    refusal = project("import", project.write("r.json", text), "--verifier", "v", "--host", "h").refusal
    assert f"is no result: {cause}" in refusal


@pytest.mark.parametrize(
    "readings", ['{"a": {"b": null}}', '{"a": NaN}', "NaN", '{"samples": []}', '{"a": " "}']
)
def test_a_pass_with_hollow_readings_is_an_error_to_every_judge(project, readings):
    script = project.script("v.sh", f"""echo '{{"verdict": "PASS", "readings": {readings}}}'""")
    status, printed = pack_and_run(project, script)
    assert (status, printed["verdict"]) == (3, "ERROR")
    for ran in (project("import", "result.json", "--json"), project("run", script, "--json")):
        (cell,) = ran.cells.values()
        assert (ran.status, cell["verdict"], cell["reason"]) == (3, "ERROR", printed["reason"])


UNIT_TESTS = """
import pytest
@pytest.fixture
def broken(): raise OSError("no disk")
@pytest.mark.parametrize("mode", ["v1", "v2"])
def test_limit(mode):
    print('\\n{"verdict": "PASS", "readings": {"n": 1}}')
    assert mode == "v2", "wrong peak"
def test_swap(): pytest.skip("no swap")
def test_io(broken): pass
"""


def imported(project, content):
    ran = project("import", project.write("report", content), "--verifier", "s", "--host", "far", "--json")
    return ran.status, {name: cell for (name, _), cell in ran.cells.items()}


def test_pytests_junit_comes_back_as_rows_whatever_it_captured(project):
    options = ["--junit-xml=out.xml", "-o", "junit_logging=all", project.write("test_a.py", UNIT_TESTS)]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=project.folder, capture_output=True)
    report = (project.folder / "out.xml").read_bytes()
    status, cells = imported(project, report)
    due = {
        "s": ("FAIL", "1 of 4"),
        "s/test_a.test_limit[v1]": ("FAIL", "wrong peak"),
        "s/test_a.test_limit[v2]": ("PASS", ""),
        "s/test_a.test_swap": ("BLOCKED", "no swap"),
        "s/test_a.test_io": ("ERROR", "no disk"),
    }
    assert (status, set(cells)) == (1, set(due))
    for name, (verdict, words) in due.items():
        assert (cells[name]["verdict"], words in (cells[name]["reason"] or "")) == (verdict, True), name
    cut = project("import", project.write("cut.xml", report[:-20]), "--verifier", "s", "--host", "far")
    assert "JUnit that cannot be read" in cut.refusal


@pytest.mark.parametrize(
    ("text", "due"),
    [
        (
            '1..2\nok 1 a\nnot ok 2 b\n{"verdict": "PASS", "readings": {"n": 1}}',
            {"s": "FAIL", "s/a": "PASS", "s/b": "FAIL"},
        ),
        ('1..1\nok 1 a\n{"verdict": "FAIL"}', {"s": "FAIL"}),
        ('ok 1 of a log\n{"verdict": "BLOCKED"}', {"s": "BLOCKED"}),
        ("1..2\nok 1 a\n", {"s": "ERROR", "s/a": "PASS"}),
        ("a.c:9: TFAIL: no\n\nSummary:\npassed 0\nfailed 1\n", {"s": "FAIL", "s/a.c:9": "FAIL"}),
        ('<testsuite errors="1"><testcase name="a"/></testsuite>', {"s": "ERROR", "s/a": "PASS"}),
        ('<testsuites><testsuite tests="0"/></testsuites>', {"s": "BLOCKED"}),
    ],
)
def test_a_report_is_known_by_its_content(project, text, due):
    assert {name: cell["verdict"] for name, cell in imported(project, text)[1].items()} == due


def test_a_log_that_passes_beside_a_record_of_an_error_is_an_error(project):
    log = project.write("log", '1..1\nok 1 a\n{"verdict": "ERROR", "reason": "it crashed"}\n')
    ran = project("import", log, "--verifier", "v", "--host", "far", "--json")
    assert (ran.status, ran.verdicts) == (3, {("v", "far"): "ERROR"})


def test_a_log_in_two_protocols_is_as_bad_as_the_worse(project):
    log = project.write(
        "log", "1..1\nok 1 a\na.c:1: TBROK: no disk\nSummary:\npassed 0\nfailed 0\nbroken 1\n"
    )
    assert project("import", log, "--verifier", "v", "--host", "far").status == 3


def test_an_import_that_was_cut_short_is_not_resumed_on_the_host_that_it_names(project):
    with open_store(project.database_url) as store:
        run = Past(store).run({"here": {"v": "UNREACHABLE"}}, kind="import", finish=False)
        assert store.delivery.unfinished(run + 1) is None
    assert "Import that file again" in project("resume", run).refusal
