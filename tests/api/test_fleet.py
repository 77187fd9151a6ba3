"""`verifleet.Fleet` beside the commands."""

import dataclasses
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
from sqlalchemy import URL, make_url

import verifleet
from verifleet.errors import UsageError

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def answering(verdict, status=0):
    record = f'{{"verdict": "{verdict}", "reason": "it is so", "readings": {{"n": 1}}}}'
    return {"command": ["sh", "-c", f"echo '{record}'; exit {status}"]}


@pytest.fixture
def fleet(project, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", project.env["XDG_STATE_HOME"])
    far = {**answering("PASS"), "needs": "kernel.arch == none"}
    project.configure(verifiers={"good": answering("PASS"), "bad": answering("FAIL", 1), "far": far})
    project.write("release.toml", '[[require]]\nverifiers = ["good"]\n')
    return verifleet.Fleet(project.folder / "verifleet.toml")


def test_a_matrix_is_frozen_and_its_cells_have_the_fields_of_the_json(project, fleet, capfd):
    matrix = fleet.run(["good", "bad", "far"], on="here", subject=" a ")
    printed = project("matrix", "--json")
    assert (matrix.status, matrix.document, matrix.subject) == (printed.status, printed.json, "a")
    assert msgspec.json.decode(msgspec.json.encode(matrix.cells)) == printed.json["cells"]
    with pytest.raises(dataclasses.FrozenInstanceError):
        matrix.cells[0].verdict = "PASS"
    assert capfd.readouterr() == ("", "")


def test_only_what_was_measured_and_passed_is_true(fleet):
    with ThreadPoolExecutor() as pool:
        matrices = list(pool.map(fleet.run, ["good", "bad", "far"]))
    assert [(bool(m), m.status, all(m.cells)) for m in matrices] == [(1, 0, 1), (0, 1, 0), (0, 3, 0)]


def test_the_other_questions_are_answered_as_the_commands_answer_them(project, fleet):
    policy = project.folder / "release.toml"
    assert fleet.probe().hosts[0].facts["kernel.release"]
    assert fleet.where("far", cached=True).document == project("where", "far", "--cached", "--json").json
    assert not fleet.where("far") and fleet.where(needs="kernel.arch != none")
    assert [cell.verdict for cell in fleet.where("good", run=True).cells] == ["PASS"]
    before = fleet.signoff(policy, subject="a")
    assert not before and before.requirements[0].command.endswith("run good --subject a")
    assert fleet.signoff(policy, subject="a", run=True).decision == "ACCEPTED"
    project.configure(verifiers={"good": answering("FAIL", 1)})
    fleet.run("good", subject="b")
    diff = fleet.diff(subjects=("a", "b"))
    assert not diff and [(change.before, change.after) for change in diff.changes] == [("PASS", "FAIL")]
    assert diff.document == project("diff", "--subjects", "a", "b", "--json").json


@pytest.mark.parametrize(
    "mistake", [{"verifiers": []}, {"verifiers": "goof"}, {"on": []}, {"on": "there"}, {"subject": " "}]
)
def test_a_mistake_raises_and_runs_nothing(project, fleet, mistake):
    with pytest.raises(UsageError):
        fleet.run(**{"verifiers": "good", **mistake})
    assert project("matrix").status == 2


@pytest.mark.parametrize(("name", "status"), [("good", 0), ("bad", 1), ("far", 1)])
def test_the_manuals_gate_for_pytest(project, fleet, name, status):
    example = re.search(r"(?s)```python\n(# test_release.*?)```", MANUAL.read_text())[1]
    project.write("test_release.py", example.replace("memory.*", name))
    project.write("dist/runtime", "a build")
    command = [sys.executable, "-m", "pytest", "-q"]
    ran = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)
    assert ran.returncode == status, ran.stdout
    assert status == 0 or f"{name} on here" in ran.stdout


@pytest.mark.parametrize("subjects", [(), ("old",), ("a", "b", "c"), "ab"])
def test_a_diff_takes_two_subjects_or_two_numbers(fleet, subjects):
    with pytest.raises(UsageError, match="not a pair"):
        fleet.diff(subjects=subjects)
    with pytest.raises(UsageError, match="by its number"):
        fleet.diff("old", "new")


def test_a_printed_command_reaches_the_same_server_and_shows_no_password(project, fleet, postgres):
    given = make_url(postgres.new_database())
    query = {"host": given.host, "port": str(given.port), "password": given.password}
    url = URL.create("postgresql", given.username, database=given.database, query=query)
    elsewhere = verifleet.Fleet(project.folder / "verifleet.toml", db=str(url))
    words = shlex.split(
        elsewhere.signoff(project.folder / "release.toml", subject="a").requirements[0].command
    )
    printed = make_url(words[words.index("--db") + 1])
    assert (printed.database, printed.query) == (
        given.database,
        {"host": given.host, "port": str(given.port)},
    )
