"""`nightly`, `diff` and `history` through the real command line."""

import json
import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from tests.support.project import BLOCKS, FAILS, PASSES
from tests.support.waiting import wait_until
from tests.support.webhook import SECRET, running_webhook

WAIVER = '[[waive]]\nverifier = "{}"\nreason = "known"\nowner = "kernel team"\nexpires = {}\n'


@pytest.fixture
def hook(project):
    project.env["no_proxy"] = "*"
    with running_webhook() as server:
        yield server


def behave(project, **bodies):
    """What the scripts do changes, and their digests do not."""
    for name, body in bodies.items():
        project.write(f"{name}.body", body)
        project.script(f"checks/{name}.sh", f". '{project.folder}/{name}.body'")


def configure(project, hosts=None, **table):
    project.configure(hosts, nightly={"verifiers": "checks", "reports": "out", **table})


def kinds(ran):
    return {change["verifier"]: change["kind"] for change in ran.json["changes"]}


def test_new_failures_are_repeated_and_every_attempt_is_kept(project):
    configure(project)
    behave(project, old=FAILS, steady=PASSES, flaky=PASSES)
    project("nightly")
    once = f"if mkdir '{project.folder}/failed' 2>/dev/null; then {FAILS}; fi; {PASSES}"
    behave(project, steady=FAILS, flaky=once)
    night = project("nightly", "--json")

    assert (night.status, kinds(night)) == (1, {"steady": "regressed", "flaky": "regressed"})
    assert {f["verifier"]: (f["steadiness"], f["verdicts"]) for f in night.json["new_failures"]} == {
        "steady": ("steady", ["FAIL", "FAIL", "FAIL"]),
        "flaky": ("flaky", ["FAIL", "PASS"]),
    }
    assert (night.verdicts["flaky", "here"], night.cells["old", "here"]["attempt_count"]) == ("FAIL", 1)
    (here,) = project("history", "checks/flaky.sh", "--json").json["hosts"]
    assert (here["flaky"], [a["verdict"] for a in here["attempts"]]) == (True, ["PASS", "FAIL", "PASS"])
    assert here["attempts"][0]["readings"] == {"answer": 42}

    latest = project.folder / "out/latest"
    assert str(latest.resolve()) == night.json["reports"]
    assert {"matrix.html", "matrix.json", "matrix.xml", "diff.md"} <= {path.name for path in latest.iterdir()}
    assert json.loads((latest / "diff.json").read_text()) == project("diff", "--json").json


def test_it_writes_the_chosen_exports_and_removes_only_its_own_old_reports(project):
    configure(project, exports=["JUnit", "csv"], keep_reports="30d")
    behave(project, a=PASSES)
    for folder in ("2020-01-01-run-7", "2020-01-01-run-7-keep", "2999-01-01-run-8"):
        project.write(f"out/{folder}/diff.md", "")
    night = project("nightly", "--json")
    written = {path.name for path in (project.folder / "out/latest").iterdir()}
    assert (night.status, written) == (0, {"diff.md", "diff.json", "matrix.xml", "matrix.csv"})
    assert {path.name for path in project.folder.glob("out/2[09][29][09]-01-01*")} == {
        "2020-01-01-run-7-keep",
        "2999-01-01-run-8",
    }


def test_a_report_that_cannot_be_written_costs_neither_the_others_nor_the_webhook(project, hook):
    configure(project, webhook=hook.url, webhook_form="text")
    behave(project, a=PASSES)
    for days in (0, 1):  # in case midnight passes
        day = datetime.now(UTC) + timedelta(days=days)
        project.write(f"out/{day:%Y-%m-%d}-run-1/matrix.html/in-the-way", "")
    night = project("nightly")
    assert (night.status, "matrix.html" in night.stderr) == (2, True)
    assert json.loads((project.folder / "out/latest/matrix.json").read_text())["cells"]
    assert [list(summary) for summary in hook.taken] == [["text"]]


def test_the_webhook_hears_of_each_change_once_even_if_it_was_down(project, hook):
    configure(project, webhook=hook.url)
    behave(project, a=PASSES)
    said = [project("nightly"), project("nightly")]
    assert ([ran.status for ran in said], len(hook.taken)) == ([0, 0], 1)

    behave(project, a=BLOCKS)
    hook.status = 503
    said.append(project("nightly"))
    assert (said[-1].status, "HTTP status 503" in said[-1].stderr) == (1, True)
    stored = [path.read_bytes() for path in project.folder.glob("*/**/*") if path.is_file()]
    assert b"".join(stored).count(b"lost: a on here") == 1
    assert SECRET.encode() not in b"".join(stored)

    hook.status = 200
    said.append(project("nightly", "--json"))
    assert (said[-1].status, kinds(said[-1])) == (1, {"a": "lost"})
    behave(project, a=PASSES)
    said.append(project("nightly"))
    headlines = [summary["text"].split("\n")[0].removeprefix("Verifleet nightly, ") for summary in hook.taken]
    assert headlines == ["run 1: 1 added", "run 3: 1 lost", "run 5: 1 mended"]
    assert SECRET not in repr(said)


def test_waivers_quiet_known_failures_and_losses_until_they_expire(project):
    configure(project, {name: {"transport": "local"} for name in ("here", "there")}, waivers="waivers.toml")
    project.write("waivers.toml", WAIVER.format("[ab]", "2999-01-01"))
    behave(project, a=PASSES, b=PASSES)
    project("nightly")
    behave(project, a=FAILS, b=f"if mkdir '{project.folder}/once' 2>/dev/null; then {BLOCKS}; fi; {PASSES}")
    night = project("nightly", "--json")
    assert (night.status, kinds(night)) == (0, {"a": "regressed", "b": "lost"})
    assert all("kernel team" in change["waiver"] for change in night.json["changes"])
    assert (night.verdicts["a", "here"], night.json["new_failures"]) == ("FAIL", [])
    assert project("diff").status == 0

    project.write("other.toml", WAIVER.format("*", "2999-01-01") + 'symptom = "did not hold"\n')
    partly = project("diff", "--waivers", "other.toml", "--json")
    assert (partly.status, [c["kind"] for c in partly.json["changes"] if not c["waiver"]]) == (1, ["lost"])
    project.write("waivers.toml", WAIVER.format("[ab]", "2020-01-01"))
    night = project("nightly")
    assert (night.status, "Expired waivers" in night.stdout) == (1, True)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_one_nightly_runs_at_a_time_and_one_that_dies_takes_no_news_with_it(project, hook, ending):
    configure(project, webhook=hook.url, repeats=1)
    behave(project, a=PASSES)
    project("nightly")
    failed, waiting, release = (project.folder / name for name in ("failed", "waiting", "release"))
    hold = f"touch '{waiting}'; until [ -e '{release}' ]; do sleep 0.05; done"
    behave(project, a=f"mkdir '{failed}' 2>/dev/null || {{ {hold}; }}; {FAILS}")
    first = project.start("nightly")
    try:
        wait_until(waiting.exists, "the repeat to start")
        assert "Another nightly is running" in project("nightly").refusal
    finally:
        first.send_signal(ending)
        release.touch()
        project.finish(first)
    night = project("nightly", "--json")
    assert (night.json["run"], kinds(night)) == (3, {"a": "regressed"})
    assert "regressed: a on here" in hook.taken[-1]["text"]


def test_old_output_is_pruned_and_tonights_is_not(project):
    configure(project, keep_output="0.001s")
    behave(project, a=PASSES)
    assert [project("nightly", "--json").json["pruned"] for _ in range(2)] == [0, 1]
    old, new = (project("show", "a", "here", "--run", run, "--json").json for run in (1, 2))
    assert (old["attempts"][0]["stdout"], old["readings"]) == ("", {"answer": 42})
    assert "PASS" in new["attempts"][0]["stdout"]


def test_a_broken_promise_is_news_though_every_cell_passes(project, hook):
    behave(project, a=PASSES)
    statuses = []
    for promises in (["program.sh", "!scratch"], ["program.sh", "program.no-such-thing"]):
        configure(project, {"here": {"transport": "local", "promises": promises}}, webhook=hook.url)
        statuses.append(project("nightly").status)
    assert statuses == [0, 3]
    assert "broken promises: program.no-such-thing on here" in hook.taken[-1]["text"]
    ran = project("run", "checks", "--json")
    assert (ran.status, ran.json["broken_promises"]) == (
        3,
        [{"host": "here", "promise": "program.no-such-thing"}],
    )


def test_two_subjects_compare_as_markdown_in_which_a_hosts_text_stays_text(project):
    reason = "a | b <img src=x> **c** @all"
    behave(project, a=f"echo '{json.dumps({'verdict': 'FAIL', 'reason': reason})}'; exit 1")
    project("run", "checks", "--subject", "old")
    behave(project, a=PASSES)
    project("run", "checks", "--subject", "new")
    ran = project("diff", "--subjects", "old", "new", "--markdown")
    tokens = MarkdownIt("commonmark").enable("table").parse(ran.stdout)
    texts = ["".join(child.content for child in token.children) for token in tokens if token.children]
    assert (ran.status, texts[4:6]) == (0, ["old", "new"])
    assert texts[7:12] == ["fixed", "a", "here", f"FAIL: {reason}", "PASS"]
    backwards = project("diff", 2, 1)
    assert (backwards.status, "subject: new -> old" in backwards.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("diff", "no runs"),
        ("diff 1", "two sides"),
        ("diff --subjects a b", "subject 'a'"),
        ("history x", "named 'x'"),
    ],
)
def test_a_question_with_no_answer_is_refused(project, arguments, message):
    assert message in project(*arguments.split()).refusal


@pytest.mark.lab
def test_a_guest_that_loses_its_memory_controller_is_reported_with_that_fact(project):
    for cmdline in ("", "cgroup_disable=memory"):
        guest = {"transport": "lab", "kernel": "6.12", "cmdline": cmdline}
        project.configure({"lane": guest}, nightly={"verifiers": "memory.peak-survives-child"})
        night = project("nightly", "--json")
    (change,) = night.json["changes"]
    assert (night.status, change["kind"], change["before"], change["after"]) == (1, "lost", "PASS", "BLOCKED")
    assert change["changed"][0] == {"name": "cgroup.disabled", "before": [], "after": ["memory"]}
    assert "cgroup.disabled: empty -> memory" in project("diff").stdout


def test_the_first_night_posts_a_failure_that_was_seen_by_hand(project, hook):
    configure(project, webhook=hook.url)
    behave(project, bad=FAILS)
    project("run", "checks")
    assert [project("nightly").status, project("nightly").status] == [1, 1]
    [posted] = hook.taken
    assert [failure["verifier"] for failure in posted["new_failures"]] == ["bad"]


def test_a_failure_is_news_once_when_its_waiver_has_expired(project, hook):
    configure(project, webhook=hook.url, waivers="w.toml")
    behave(project, bad=FAILS)
    project.write("w.toml", WAIVER.format("bad", "2099-01-01"))
    assert (project("nightly").status, hook.taken) == (0, [])
    project.write("w.toml", WAIVER.format("bad", "2020-06-01"))
    with closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db")) as database, database:
        database.execute("UPDATE runs SET started_at = '2020-06-01 02:00:00'")
    assert [project("nightly").status, project("nightly").status] == [1, 1]
    [posted] = hook.taken
    assert "no longer waived: bad on here" in posted["text"]


def test_a_night_probes_the_facts_that_its_waivers_name(project):
    configure(project, waivers="w.toml")
    behave(project, bad=FAILS)
    project.write("w.toml", WAIVER.format("bad", "2099-01-01") + 'on = "sysctl.kernel.ostype=Linux"\n')
    assert project("nightly").status == 0
