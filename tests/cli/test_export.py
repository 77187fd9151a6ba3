import json
import subprocess
from importlib.resources import files

import jsonschema
import junitparser
import pytest

from tests.support.evidence import waive
from tests.support.project import BLOCKS, FAILS, PASSES, Project


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("export")).configure()
    scripts = {"good.sh": PASSES, "bad.sh": FAILS, "shy.sh": BLOCKS}
    project("run", *(project.script(name, body) for name, body in scripts.items()), "--subject", "пик")
    return project


def test_the_json_export_is_the_matrix_document_and_meets_the_schema(ran):
    exported = ran("export", "--format", "json")
    schema = files("verifleet.reports.exports").joinpath("matrix.schema.json").read_text()
    jsonschema.validate(exported.json, json.loads(schema))
    assert (exported.status, exported.json) == (0, ran("matrix", "--json").json)


def test_waivers_turn_a_failure_into_a_skip_that_names_them(ran):
    ran.write("waivers.toml", waive("bad", "2999-01-01", on="here"))
    assert ran("export", 1, "--format", "junit", "--waivers", "waivers.toml", "-o", "new/r.xml").stdout == ""
    report = junitparser.JUnitXml.fromfile(str(ran.folder / "new/r.xml"))
    assert (report.tests, report.failures, report.errors, report.skipped) == (3, 0, 1, 1)


def test_html_is_one_page_that_marks_what_is_waived(ran):
    ran.write("waivers.toml", waive("bad", "2999-01-01"))
    page = ran("export", "--format", "html", "--waivers", "waivers.toml").stdout
    assert page.lower().startswith("<!doctype html>")
    assert page.count("waived") > ran("export", "--format", "html").stdout.count("waived")


def test_a_report_is_utf8_whatever_the_locale(ran, monkeypatch):
    monkeypatch.setitem(ran.env, "PYTHONIOENCODING", "ascii")
    assert ran("export", "--format", "markdown").stdout.startswith("## Run 1: пик\n")


def test_a_log_that_standard_output_goes_to_is_added_to_and_not_replaced(ran):
    log = ran.folder / ran.write("log", "earlier\n")
    with log.open("a") as stream:
        command = [ran.python, "-m", "verifleet", "export", "--format", "ktap", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=ran.folder, env=ran.env, stdout=stream, check=True)
    assert log.read_text().startswith("earlier\nKTAP version 1\n")


def test_a_device_is_written_to_and_not_replaced(ran):
    assert ran("export", "--format", "ktap", "-o", "/dev/stdout").stdout.startswith("KTAP version 1\n1..3\n")


def test_mistakes_are_refused_and_leave_the_earlier_file(ran):
    ran.write("kept", "earlier")
    assert "There is no run 9" in ran("export", 9, "--format", "csv", "-o", "kept").refusal
    assert "Cannot write" in ran("export", "--format", "csv", "-o", "kept/below").refusal
    assert "would replace" in ran("export", "--format", "csv", "-o", ".verifleet/verifleet.db").refusal
    assert "would replace" in ran("export", "--format", "csv", "-o", "verifleet.toml").refusal
    assert "origin" in ran("export", "--format", "kcidb", "--origin", "my-fleet").refusal
    assert "junit" in ran("export", "--format", "pdf").refusal
    assert (ran.folder / "kept").read_text() == "earlier"
