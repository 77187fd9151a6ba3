"""Each export, read back by the reader that its consumers use."""

import csv
import io
import json
import re
from dataclasses import replace
from importlib.resources import files

import jsonschema
import junitparser
import kcidb_io
import pytest
from markdown_it import MarkdownIt
from tap.parser import Parser

from tests.support.evidence import HOSTS, NOW, History, waive
from verifleet.policy.cover import waived_cells
from verifleet.policy.file import parse_policy
from verifleet.reports.exports import Sheet, pieces
from verifleet.results import matrix
from verifleet.results.records import Run, Visit
from verifleet.results.result import Reading
from verifleet.results.text import plain
from verifleet_agent.contract.verdicts import Verdict

# The verifier and host, our verdict, and what JUnit, TAP and KCIDB must make of it.
CELLS = [
    ("a.peak", "plain", "PASS", None, (True, False), "PASS"),
    ("a.peak", "old", "BLOCKED", "Skipped", (True, True), "SKIP"),
    ("b.fails", "plain", "FAIL", "Failure", (False, False), "FAIL"),
    ("b.fails", "old", "ERROR", "Error", (False, False), "ERROR"),
    ("c.nowhere", "plain", "BLOCKED", "Error", (False, False), "MISS"),
    ("c.nowhere", "old", "UNREACHABLE", "Error", (False, False), "MISS"),
    ("d.known", "plain", "FAIL", "Skipped", (False, False), "FAIL"),
]
HOSTILE = [
    "=cmd|' /C calc'!A0",
    " @SUM(1);-2\t+3",
    "x # SKIP",
    "x\nok 9 forged\r\nBail out!\u2028\x85",
    "\0\x1b[2J\x08\uffff\ud800",
    "]]><script>&amp;</script>\"'",
    "a\\|b | `c` **d** _e_ ~~f~~ [g](h) ![i](j) $k$ \\",
    "пик 峰 🙂",
]


def render(format, sheet):
    return "".join(pieces(format, sheet))


def sheet_of(history, waivers="", subject="rc1"):
    attempts = history.attempts
    visits = [Visit(host) for host in dict.fromkeys(attempt.host for attempt in attempts)]
    built = matrix.build(Run(7, "run", subject, NOW, NOW), [*visits, Visit("idle")], attempts, {})
    policy = parse_policy('[[require]]\nverifiers = "*"\n' + waivers, HOSTS, "rc1", "policy")
    return Sheet(built, waived_cells(built, policy.waivers, NOW))


@pytest.fixture
def sheet():
    history = History()
    for verifier, host, verdict, *_ in CELLS:
        readings = (Reading("peak", 4096, "bytes"), Reading("held", True)) if verdict == "PASS" else ()
        history.add(verdict, host, verifier, reason=f"why {verifier}", readings=readings, seconds=0.5)
    return sheet_of(history, waivers=waive("d.known"))


@pytest.fixture(params=HOSTILE)
def text(request):
    return request.param


@pytest.fixture
def hostile(text):
    """One FAIL, with the text in every place that a host or a user can fill."""
    readings = (Reading(text, 1, text), Reading("said", text))
    facts = {"kernel.release": text, "kernel.arch": text, "kernel.version": text}
    history = History().add("FAIL", text, text, reason=text, readings=readings, facts=facts)
    return sheet_of(history, subject=text)


def junit(sheet):
    return junitparser.JUnitXml.fromstring(render("junit", sheet).encode())


def tap(sheet):
    lines = list(Parser().parse_text(render("ktap", sheet)))
    results = [line for line in lines if line.category == "test"]
    assert [line.expected_tests for line in lines if line.category == "plan"] == [len(results)]
    assert [line.number for line in results] == list(range(1, len(results) + 1))
    assert {line.category for line in lines[1:]} == {"plan", "test", "diagnostic"}
    return results


def kcidb(sheet):
    document = json.loads(render("kcidb", sheet))
    kcidb_io.schema.V5_3.validate_exactly(document)
    return document


def markdown_rows(sheet):
    """Each table row's cells, as lists of inline tokens."""
    rows = []
    for token in MarkdownIt().enable(["table", "strikethrough"]).parse(render("markdown", sheet)):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and token.level > 1:
            rows[-1].append(token.children)
    return rows


def words(row):
    return ["".join(token.content for token in cell) for cell in row]


def validated(document):
    schema = json.loads(files("verifleet.reports.exports").joinpath("matrix.schema.json").read_text())
    jsonschema.validate(document, schema, format_checker=jsonschema.FormatChecker())
    return document


def test_junit_gives_only_a_pass_a_plain_case(sheet):
    report = junit(sheet)
    found = {(c.name, s.name): [type(r).__name__ for r in c.result] for s in report for c in s}
    assert found == {(name, host): [kind] if kind else [] for name, host, _, kind, *_ in CELLS}
    assert (report.tests, report.failures, report.errors, report.skipped) == (7, 1, 3, 2)
    assert [(suite.name, suite.tests) for suite in report] == [("plain", 4), ("old", 3)]
    assert "waived by mm team until 2027-03-01" in list(next(iter(report)))[-1].result[0].message


def test_ktap_gives_only_a_pass_a_plain_ok(sheet):
    results = tap(sheet)
    assert render("ktap", sheet).startswith("KTAP version 1\n")
    assert {r.description: (r.ok, r.skip) for r in results} == {f"{c[0]} on {c[1]}": c[4] for c in CELLS}
    assert (
        " ".join(r.directive.text.partition(" ")[0] for r in results[1:])
        == "SKIP FAIL: ERROR ERROR ERROR XFAIL"
    )


def test_ktap_names_a_timeout():
    (result,) = tap(sheet_of(History().add("ERROR", reason="timed out after 3 s")))
    assert (result.ok, result.directive.text.split()[0]) == (False, "TIMEOUT")


def test_kcidb_has_a_test_for_each_cell_and_a_child_for_each_number(sheet):
    tests = kcidb(sheet)["tests"]
    found = {(test["path"], test["environment"]["comment"]): test["status"] for test in tests}
    cells = {(f"verifleet.{cell[0]}", cell[1]): cell[5] for cell in CELLS}
    assert found == {**cells, ("verifleet.a.peak.peak", "plain"): "DONE"}
    assert [test["number"] for test in tests if "number" in test] == [{"value": 4096, "unit": "bytes"}]


def test_kcidb_references_lead_somewhere_and_a_waiver_is_an_incident(sheet):
    document = kcidb(sheet)
    by_id = {kind: {item["id"]: item for item in document[kind]} for kind in document if kind != "version"}
    for test in document["tests"]:
        assert by_id["builds"][test["build_id"]]["checkout_id"] in by_id["checkouts"]
    (incident,) = document["incidents"]
    assert by_id["tests"][incident["test_id"]]["path"] == "verifleet.d.known"
    assert by_id["issues"][incident["issue_id"]]["misc"]["owner"] == "mm team"


def test_kcidb_ids_differ_between_databases_that_share_a_run_number(sheet):
    run = replace(sheet.matrix.run, started_at=NOW.replace(microsecond=1))
    other = replace(sheet, matrix=replace(sheet.matrix, run=run))
    assert not {test["id"] for test in kcidb(sheet)["tests"]} & {test["id"] for test in kcidb(other)["tests"]}


def test_csv_has_a_row_for_each_cell(sheet):
    rows = list(csv.DictReader(io.StringIO(render("csv", sheet))))
    assert [(row["verifier"], row["host"], row["verdict"]) for row in rows] == [cell[:3] for cell in CELLS]
    assert json.loads(rows[0]["readings"]) == {"peak": 4096, "held": True}
    assert [bool(row["waiver"]) for row in rows] == [False] * 6 + [True]


def test_markdown_shows_the_grid_in_whole_words(sheet):
    assert list(map(words, markdown_rows(sheet)[:5])) == [
        ["Verifier", "plain", "old", "idle"],
        ["a.peak", "PASS", "BLOCKED", "not run"],
        ["b.fails", "FAIL", "ERROR", "not run"],
        ["c.nowhere", "BLOCKED", "UNREACHABLE", "not run"],
        ["d.known", "FAIL (waived)", "not run", "not run"],
    ]


def test_json_meets_the_published_schema_which_allows_more_keys(sheet):
    document = validated(json.loads(render("json", sheet)))
    assert [cell["verdict"] for cell in document["cells"]] == [cell[2] for cell in CELLS]
    assert document["cells"][-1]["waiver"]["expires"] == "2027-03-01"
    validated({**document, "later": 1, "cells": [{**document["cells"][0], "later": 1}]})
    for wrong in ({"verdict": "SKIP"}, {"verdict": "BLOCKED", "cause": "no-swap"}):
        with pytest.raises(jsonschema.ValidationError):
            validated({**document, "cells": [{**document["cells"][0], **wrong}]})


def test_a_broken_promise_is_not_green():
    sheet = sheet_of(History().add("PASS", promises=("cgroup.mode=v1",)))
    assert junit(sheet).errors == 1
    assert [result.ok for result in tap(sheet)] == [True, False]
    assert [test["status"] for test in kcidb(sheet)["tests"]] == ["PASS", "ERROR"]
    assert ["plain", "cgroup.mode=v1"] in map(words, markdown_rows(sheet))


def test_a_cell_is_waived_only_if_every_failed_attempt_is():
    history = History().add("FAIL", reason="doubled").add("FAIL", reason="erased")
    assert junit(sheet_of(history, waivers=waive(symptom="erased"))).failures == 1
    assert junit(sheet_of(history, waivers=waive(symptom="ed"))).failures == 0


def test_text_stays_text_in_junit(hostile, text):
    ((case,),) = junit(hostile)
    assert case.name == plain(text).replace("\uffff", "\ufffd")
    assert [(type(r), r.message) for r in case.result] == [(junitparser.Failure, f"FAIL: {case.name}")]


def test_text_stays_text_in_ktap(hostile):
    (result,) = tap(hostile)
    assert (result.ok, result.skip, result.todo) == (False, False, False)
    lines = render("ktap", hostile).splitlines()
    assert all(re.match("# (run|subject|reading): ", line) for line in lines[2:-1])
    assert lines[-1].count("#") == 1


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_spreadsheet_finds_a_formula_in_csv(hostile, delimiter):
    rows = list(csv.reader(io.StringIO(render("csv", hostile)), delimiter=delimiter))
    assert len(rows) == 2
    assert not [field for field in rows[1] if field.strip().startswith(("=", "+", "-", "@"))]


def test_csv_keeps_readings_exact(hostile, text):
    (row,) = csv.DictReader(io.StringIO(render("csv", hostile)))
    assert json.loads(row["readings"]) == {text: 1, "said": text}


def test_text_stays_text_in_markdown(hostile, text):
    rows = markdown_rows(hostile)
    shown = plain(text).strip()
    assert words(rows[3]) == [shown, shown, f"FAIL: {plain(text)}", ""]
    assert {token.type for row in rows[2:] for cell in row for token in cell} == {"text"}


def test_text_stays_text_in_kcidb_and_json(hostile, text):
    assert [test["status"] for test in kcidb(hostile)["tests"]] == ["FAIL", "DONE"]
    assert r"\u0000" not in render("kcidb", hostile)
    assert validated(json.loads(render("json", hostile)))["cells"][0]["reason"] == text


@pytest.mark.parametrize(
    "attempts",
    [
        [("FAIL", {"unfinished": Verdict.ERROR})],
        [("FAIL", {"unfinished": Verdict.BLOCKED})],
        [("ERROR", {}), ("BLOCKED", {})],
        [("ERROR", {"unanswered": True}), ("PASS", {})],
    ],
    ids=["waived and broke", "waived and blocked", "broke and then blocked", "unanswered and then passed"],
)
def test_a_cell_that_was_not_soundly_measured_is_neither_a_pass_nor_a_skip(attempts):
    history = History()
    for verdict, how in attempts:
        history.add(verdict, **how)
    if attempts[0][0] != "FAIL":
        history.add("PASS", "old")
    sheet = sheet_of(history, waivers=waive())
    assert sheet.matrix.in_doubt
    assert (junit(sheet).errors, junit(sheet).skipped) == (1, 0)
    assert "not ok 1 peak on plain # ERROR" in render("ktap", sheet)
    assert json.loads(render("kcidb", sheet))["tests"][0]["status"] in ("FAIL", "ERROR")
