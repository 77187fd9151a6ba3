"""A suite's failures against the waivers and the requirements that name only some of its cases."""

import json

import pytest

from tests.signoff.test_gate import FOR_GOOD, signoff
from tests.support.evidence import waive


def suite(project, protocol, output, status=1):
    log = project.folder / project.write("log", output)
    table = {"command": ["sh", "-c", f"tee report.xml < {log}; exit {status}"], "protocol": protocol}
    project.configure(verifiers={"s": {**table, "report": "report.xml"} if protocol == "junit" else table})


def junit(*parts):
    return f'<testsuite name="t">{"".join(parts)}</testsuite>'


def junit_case(name, *endings):
    return f'<testcase name="{name}">{"".join(f"<{ending}/>" for ending in endings)}</testcase>'


def go_log(*parents_lines):
    sub = {"Test": "TestA/sub"}
    events = [
        {"Action": "output", "Output": "a_test.go:5: known flake\n", **sub},
        {"Action": "fail", **sub},
        *({"Action": "output", "Test": "TestA", "Output": line} for line in parents_lines),
        {"Action": "fail", "Test": "TestA"},
        {"Action": "fail"},
    ]
    return "".join(json.dumps({"Package": "p", **event}) + "\n" for event in events)


@pytest.mark.parametrize(
    ("protocol", "output", "waived", "decision"),
    [
        ("gotest", go_log(), "s/p.TestA/sub", "ACCEPTED"),
        ("gotest", go_log("a_test.go:9: data corrupted\n"), "s/p.TestA/sub", "REJECTED"),
        ("ktap", "1..1\n    1..1\n    not ok 1 max\nnot ok 1 io\n", "s/io/max", "ACCEPTED"),
        ("ktap", "1..2\nnot ok 1 io\nnot ok 2 io/max\n", "s/io/max", "REJECTED"),
        (
            "junit",
            junit(junit_case("io", "failure"), junit_case("io/max", "failure")),
            "s/io/max",
            "REJECTED",
        ),
    ],
)
def test_a_cases_waiver_covers_a_parent_that_only_sums_it_up(project, protocol, output, waived, decision):
    suite(project, protocol, output)
    assert signoff(project, waive(waived, FOR_GOOD), "--run", require="s") == decision


def test_a_suite_that_fails_with_no_failed_case_fails_for_those_who_want_only_cases(project):
    suite(project, "kselftest", "1..2\nok 1 a\nok 2 b\nteardown found a leak\n")
    ran = project("run", "s/a", "--json")
    assert (ran.status, ran.verdicts) == (1, {("s", "here"): "FAIL", ("s/a", "here"): "PASS"})
    assert signoff(project, "", "--run", require="s/*") == "REJECTED"
    assert signoff(project, waive("s", FOR_GOOD, symptom="leak"), require="s/*") == "ACCEPTED"


@pytest.mark.parametrize("last", ["ok", "not ok"])
def test_a_failed_case_does_not_hide_that_another_broke(project, last):
    suite(project, "ktap", f"1..3\nok 1 a\nnot ok 2 b # TIMEOUT\n{last} 3 c\n")
    assert signoff(project, "", "--run", require="s/a") == "NOT_PROVEN"


@pytest.mark.parametrize(
    ("protocol", "output", "status", "required", "decision"),
    [
        ("ktap", "1..1\n# 1..5\n# ok 1 x\nnot ok 1 g # exit=139\n", 1, "s/g/*", "REJECTED"),
        ("ktap", "1..1\n# 1..1\n# ok 1 x\nnot ok 1 g # exit=1\n", 1, "s/g/x", "REJECTED"),
        (
            "ktap",
            "1..2\nok 1 a\n  1..2\n  not ok 1 x # TIMEOUT\n  not ok 2 y\nnot ok 2 g\n",
            1,
            "s/a",
            "NOT_PROVEN",
        ),
        ("kselftest", "1..1\nok 1 a # XPASS unexpected\n", 3, "s/a", "REJECTED"),
        (
            "ltp",
            "a.c:1: TPASS: yes\na.c:2: TFAIL: no\nSummary:\npassed 1\nfailed 2\n",
            1,
            "s/a.c:1",
            "REJECTED",
        ),
    ],
)
def test_trouble_around_a_case_that_passed_counts(project, protocol, output, status, required, decision):
    suite(project, protocol, output, status)
    assert signoff(project, "", "--run", require=required) == decision
    assert project("run", required).status != 0


@pytest.mark.parametrize(
    ("protocol", "output"),
    [
        ("ktap", "1..1\n# 1..5\n# ok 1 x\nnot ok 1 g # exit=1\n"),
        ("ktap", "1..1\n# TAP version 13\n# not ok 1 y\nnot ok 1 g # exit=139\n"),
        ("junit", junit(junit_case("a", "failure", "error"))),
        ("junit", junit("<failure/>", junit_case("a", "failure"))),
    ],
)
def test_waiving_every_failure_leaves_what_broke_beside_them(project, protocol, output):
    suite(project, protocol, output)
    assert signoff(project, waive("s", FOR_GOOD), "--run", require="s") == "NOT_PROVEN"
