"""Ways in which a release might be ACCEPTED without a sound measurement, each through the real commands."""

import csv
import io
import json
import os
import re
import shutil
import signal
import sqlite3
import textwrap
from contextlib import closing

import junitparser
import pytest

from tests.support.evidence import waive
from tests.support.kernel_log import MOCKED, says
from tests.support.kit import kit_verifier
from tests.support.project import FAILS, PASSES, shell
from tests.support.waiting import is_running, pid_from, wait_until

FOR_GOOD = "2099-01-01"
LOCAL = {"transport": "local"}


def signoff(project, more="", *options, require="v.sh", on=None):
    """Its bundle must be decided alike."""
    on_each = f'on_each = ["{on}"]\n' if on else ""
    project.write("policy.toml", f'[[require]]\nverifiers = ["{require}"]\n{on_each}{more}')
    ran = project("signoff", "policy.toml", "--subject", "rc1", "--json", "--bundle", "b.json", *options)
    verified = project("verify", "b.json", "--json")
    assert (verified.status, verified.json["requirements"]) == (ran.status, ran.json["requirements"])
    return ran.json["decision"]


def run(project, *arguments):
    return project("run", *(arguments or ["v.sh"]), "--subject", "rc1", "--json")


def first_time(project, body, **declared):
    """Writes v.sh, which does that once, and passes from then on."""
    return project.script("v.sh", f"if mkdir {project.folder}/once; then {body}; fi; {PASSES}", **declared)


def held(project, then):
    here = project.folder
    return f"echo $PPID > {here}/agent; until [ -e {here}/go ]; do sleep 0.05; done; {then}"


def kill_while_held(project, coordinator):
    agent = pid_from(project.folder / "agent")
    coordinator.kill()
    coordinator.communicate()
    project.write("go", "")
    wait_until(lambda: not is_running(agent), "the agent to leave")


def with_a_program(project, **more):
    """A host whose fact program.marker comes and goes with the file that is returned."""
    marker = project.folder / project.write("bin/marker", "")
    marker.chmod(0o755)
    return {**LOCAL, "via": ["env", f"PATH={marker.parent}:{os.environ['PATH']}"], **more}, marker


@pytest.mark.parametrize("live", [True, False], ids=["beside a live run", "after a killed one"])
def test_a_resume_from_another_state_folder_loses_no_fail(project, live):
    first_time(project, held(project, FAILS))
    coordinator = project.start("run", "v.sh", "--subject", "rc1", "--json")
    pid_from(project.folder / "agent")
    if not live:
        kill_while_held(project, coordinator)
    project.configure({"here": {**LOCAL, "state_dir": str(project.folder / "other")}})
    assert project("resume").status == 3
    retried = project("resume", "--retry")
    assert (retried.status, "has not been answered" in retried.stdout) == (3, True)
    assert signoff(project) == "NOT_PROVEN"

    project.configure().write("go", "")
    assert (project.finish(coordinator) if live else project("resume")).status == 1
    assert signoff(project) == "REJECTED"
    assert [a["verdict"] for a in project("show", "v", "here", "--json").json["attempts"]] == ["FAIL", "PASS"]


def test_a_journal_that_is_really_gone_is_settled_by_a_retry(project):
    kill_while_held(
        project, project.start("run", first_time(project, held(project, "true")), "--subject", "rc1")
    )
    shutil.rmtree(project.folder / ".state")
    assert (project("resume").status, project("resume", "--retry").status) == (3, 0)
    assert signoff(project) == "ACCEPTED"


@pytest.mark.parametrize(
    ("line", "then", "kind"),
    [
        ("BUG: kernel NULL pointer dereference, address: 0", "kill -9 $$", "oops"),
        ("watchdog: BUG: soft lockup - CPU#0 stuck for 22s!", "sleep 60", "stall"),
    ],
)
def test_a_kernel_fault_rejects_whatever_became_of_the_verifier(project, line, then, kind):
    project.configure({"here": MOCKED})
    first_time(project, f"{says(line)}; {then}", timeout=3)
    (cell,) = run(project).cells.values()
    assert (cell["verdict"], cell["unfinished"]) == ("FAIL", "ERROR")
    assert cell["failures"] == [{"text": line, "kernel_fault": kind}]
    its_own = waive("v", FOR_GOOD, symptom=line[:25])
    assert signoff(project, its_own) == "NOT_PROVEN"

    assert project("resume", "--retry").status == 1
    assert [signoff(project, more) for more in ("", waive("v", FOR_GOOD), its_own)] == [
        "REJECTED",
        "REJECTED",
        "ACCEPTED",
    ]


def test_stalls_and_leaks_under_a_passing_verifier_are_kernel_faults(project):
    lines = {
        "hung": "INFO: task writer:412 blocked for more than 120 seconds.",
        "rcu": "rcu: INFO: rcu_preempt self-detected stall on CPU",
        "locked": "NMI watchdog: Watchdog detected hard LOCKUP on cpu 1",
        "leak": "kmemleak: 3 new suspected memory leaks (see /sys/kernel/debug/kmemleak)",
    }
    for name, line in lines.items():
        project.script(f"s/{name}.sh", f"{says('eth0: link up', line)}; {PASSES}")
    ran = run(project.configure({"here": MOCKED}), "s")
    assert {name: [f["text"] for f in cell["failures"]] for (name, _), cell in ran.cells.items()} == {
        name: [line] for name, line in lines.items()
    }
    assert (ran.status, signoff(project, require="s")) == (1, "REJECTED")


def two_hosts(project, on_a):
    hosts = {name: {**LOCAL, "via": ["env", f"NAME={name}"]} for name in "ab"}
    project.configure(hosts).script("v.sh", f"if [ $NAME = a ]; then {on_a}; fi; {PASSES}")


def test_a_job_that_was_sent_and_not_answered_is_doubt(project):
    two_hosts(project, held(project, FAILS))
    coordinator = project.start("run", "v.sh", "--subject", "rc1")
    pid_from(project.folder / "agent")
    wait_until(lambda: "PASS" in project("matrix", "--json").verdicts.values(), "b to pass")
    kill_while_held(project, coordinator)
    assert signoff(project) == "NOT_PROVEN"
    assert "verifleet resume 1" in project("signoff", "policy.toml", "--subject", "rc1").stdout
    searched = project("where", "v.sh", "--run", "--subject", "rc1")
    assert (searched.status, "verifleet resume 1" in searched.stderr) == (3, True)
    assert signoff(project, "", "--run") == "REJECTED"


def test_where_does_not_walk_past_a_host_that_fell_silent(project):
    two_hosts(project, held(project, FAILS))
    searching = project.start("where", "v.sh", "--run", "--json")
    os.kill(pid_from(project.folder / "agent"), signal.SIGKILL)
    searched = project.finish(searching)
    project.write("go", "")
    assert (searched.status, searched.verdicts) == (3, {("v", "a"): "UNREACHABLE"})


def test_a_host_that_broke_its_promise_proves_nothing(project):
    host, marker = with_a_program(project, tags=["prod"], promises="!program.marker")
    project.configure({"here": host}).script("v.sh", PASSES)
    assert (run(project).status, signoff(project, on="@prod")) == (3, "NOT_PROVEN")
    marker.unlink()
    assert signoff(project, "", "--run", on="@prod") == "ACCEPTED"


def test_each_attempt_keeps_its_own_facts(project):
    host, marker = with_a_program(project, promises="program.marker")
    project.configure({"here": host}).script("a.sh", FAILS)
    assert run(project, "a.sh", first_time(project, "exit 9")).status == 1
    marker.unlink()
    matrix = project("resume", "--retry", "--json").json
    assert matrix["hosts"][0]["facts"]["program.marker"] is True
    assert [cell["changed_facts"] for cell in matrix["cells"]] == [{}, {"program.marker": False}]
    assert "program.marker: true -> false" in project("matrix").stdout
    assert [project("show", v, "here", "--json").json["facts"]["program.marker"] for v in "av"] == [
        True,
        False,
    ]

    def export(format, *options):
        return project("export", "--format", format, *options).stdout

    tests = [test for test in json.loads(export("kcidb"))["tests"] if "duration" in test]
    assert [test["environment"]["misc"]["program.marker"] for test in tests] == [True, False]
    suites = junitparser.JUnitXml.fromstring(export("junit").encode())
    assert [p.value for suite in suites for p in suite.properties() if p.name == "program.marker"] == [
        "true",
        "false",
    ]
    project.write("w.toml", waive("a", FOR_GOOD, on="!program.marker"))
    rows = csv.DictReader(io.StringIO(export("csv", "--waivers", "w.toml")))
    assert [(row["waiver"], row["doubt"]) for row in rows] == [("", ""), ("", "doubts")]
    assert "program.marker: true -&gt; false" in export("html")


def test_a_retry_checks_the_conditions_of_its_run_again(project):
    host, marker = with_a_program(project)
    project.configure({"here": host})
    assert run(project, first_time(project, "exit 9"), "--on", "program.marker").status == 3
    marker.chmod(0o644)
    (cell,) = project("resume", "--retry", "--json").cells.values()
    assert (cell["verdict"], "no longer matches --on" in cell["reason"]) == ("UNREACHABLE", True)
    marker.chmod(0o755)
    assert project("resume").status == 0


@pytest.mark.parametrize("edited", ["checks/v.sh", "checks/notes.txt"])
def test_an_edit_to_the_verifier_erases_no_fail(project, edited):
    project.write("checks/v.sh", f"if mkdir {project.folder}/once; then {FAILS}; fi; {PASSES}\n")
    project.configure(verifiers={"v": {"path": "checks", "command": ["sh", "v.sh"]}})
    assert run(project, "v").status == 1
    with (project.folder / edited).open("a") as file:
        file.write("# a comment\n")
    assert signoff(project, "", "--run", require="v") == "NOT_PROVEN"

    printed = project("signoff", "policy.toml", "--subject", "rc1").stdout
    table = textwrap.dedent(re.search(r"(?s) *\[\[waive]].*?expires = \S+", printed)[0])
    project.write("blank.toml", f'[[require]]\nverifiers = "v"\n{table}')
    assert "reason is empty" in project("signoff", "blank.toml", "--subject", "rc1").refusal
    waiver = table.replace('""', '"filled in"')
    assert signoff(project, waiver, require="v") == "ACCEPTED"
    (project.folder / "once").rmdir()
    assert (run(project, "v").status, signoff(project, waiver, require="v")) == (1, "REJECTED")


@pytest.mark.parametrize(
    "then",
    ["trial.require(False, 'no load')", "raise Blocked('not here')", "1 / 0", "os.kill(os.getpid(), 9)"],
)
def test_a_failed_expectation_outlasts_whatever_follows_it(project, then):
    body = (
        f"first = not os.path.exists({str(project.folder / 'once')!r})\ntrial.expect(not first, 'it leaked')"
    )
    ran = run(project, project.write("v.py", kit_verifier(f"{body}\nif first: {then}")))
    assert (ran.status, ran.cells["v", "here"]["failures"][0]["text"]) == (1, "it leaked")
    assert signoff(project, waive("v", FOR_GOOD), require="v.py") == "NOT_PROVEN"
    project.write("once", "")
    project("resume", "--retry")
    assert signoff(project, require="v.py") == "REJECTED"


def test_a_waived_symptom_hides_no_other_failure(project):
    body = "trial.expect(False, 'the peak was erased')\ntrial.expect(False, 'the limit was ignored')"
    run(project, project.write("v.py", kit_verifier(body)))
    one, other = (waive("v", FOR_GOOD, symptom=symptom) for symptom in ("erased", "ignored"))
    assert signoff(project, one, require="v.py") == "REJECTED"
    assert "not waived: the limit was ignored" in project("signoff", "policy.toml", "--subject", "rc1").stdout
    assert (
        "not ok 1 v on here # FAIL"
        in project("export", "--format", "ktap", "--waivers", "policy.toml").stdout
    )
    assert signoff(project, one + other, require="v.py") == "ACCEPTED"


def test_a_clock_that_is_ahead_does_not_put_a_pass_after_an_error(project):
    run(project, project.script("v.sh", f"mkdir {project.folder}/once || exit 9; {PASSES}"))
    with closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db")) as database, database:
        for table, column in (("runs", "started_at"), ("probes", "at"), ("attempts", "finished_at")):
            database.execute(f"UPDATE {table} SET {column} = datetime({column}, '+4 minutes')")
    assert (run(project).status, signoff(project)) == (3, "NOT_PROVEN")


@pytest.mark.parametrize("spelling", ["rc1 ", "\trc1\r\n", "rc1\u00a0", "\ufeffrc\u200b1"])
def test_labels_that_look_the_same_are_one_subject(project, spelling):
    failed = project("run", first_time(project, FAILS), "--subject", spelling, "--json")
    assert (failed.json["subject"], run(project).status, signoff(project)) == ("rc1", 0, "REJECTED")


def test_a_waivers_condition_is_probed_with_the_failure_that_it_is_about(project):
    project.configure(facts={"rack": {"command": ["echo", "7"]}})
    project.script("v.sh", FAILS)
    waivers = waive("v", FOR_GOOD, on="x.rack=7") + waive("v", FOR_GOOD, on="x.undefined=1")
    assert signoff(project, waivers, "--run") == "ACCEPTED"


def test_a_sign_off_that_is_refused_for_a_missing_artifact_does_not_spend_the_label(project):
    project.configure(verifiers={"v": shell("cmp {artifact.a} {artifact.a}; test -f {artifact.b}")})
    project.write("policy.toml", '[[require]]\nverifiers = ["v"]\n')
    command = [
        "signoff",
        "policy.toml",
        "--subject",
        "rc1",
        "--run",
        f"--artifact=a={project.write('a', '1')}",
    ]
    assert "Add --artifact b=PATH" in project(*command).refusal
    assert project(*command, f"--artifact=b={project.write('b', '2')}").status == 0


def test_the_waiver_for_one_imported_failure_covers_no_other(project):
    def imported(reason):
        record = project.write("record.json", json.dumps({"verdict": "FAIL", "reason": reason}))
        ran = project("import", record, "--verifier", "v", "--host", "far", "--subject", "rc1", "--json")
        return ran.cells["v", "far"]["digest"]

    def status(digest):
        policy = (
            f'allow_imported = true\n[[require]]\nverifiers = ["v.sh"]\n{waive("v", FOR_GOOD, digest=digest)}'
        )
        return project("signoff", project.write("policy.toml", policy), "--subject", "rc1", "--run").status

    project.script("v.sh", PASSES)
    first = imported("a known flake")
    assert status(first) == 0
    imported("data was corrupted")
    assert status(first) == 3
    assert "digest" not in project("history", "v", "--on", "far").stdout
