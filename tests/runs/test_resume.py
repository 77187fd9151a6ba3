import os
import shutil
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.cable import Cable
from tests.support.project import FAILS, PASSES
from tests.support.waiting import is_running, pid_from, wait_until
from verifleet import config
from verifleet.catalogue import lookup
from verifleet.hosts import selection
from verifleet.results.records import RunKind
from verifleet.store import open_store

PEAK = "memory.peak-survives-child"


class Trio:
    """A run of a, b and c, in which b waits to be let go."""

    def __init__(self, project):
        self.project, here = project, project.folder
        wait = f"echo $PPID > {here}/agent; echo $$ > {here}/pid; until [ -e {here}/go ]; do sleep 0.05; done"
        for name, body in (("a", "true"), ("b", wait), ("c", "true")):
            project.script(f"s/{name}.sh", f"printf {name} >> {here}/starts; {body}; {PASSES}")

    def start(self, *options):
        self.coordinator = self.project.start("run", "s", "--json", *options)
        self.verifier, self.agent = (pid_from(self.project.folder / name) for name in ("pid", "agent"))
        return self

    def kill_coordinator(self):
        wait_until(lambda: "PASS" in verdicts(self.project("matrix", "--json")), "the first result")
        self.coordinator.kill()
        self.coordinator.communicate()

    def let_go(self):
        self.project.write("go", "")

    @property
    def starts(self):
        return (self.project.folder / "starts").read_text()


@pytest.fixture
def trio(project):
    trio = Trio(project)
    yield trio
    trio.let_go()


def verdicts(ran):
    return list(ran.verdicts.values())


def test_after_kill_9_it_collects_what_finished_and_runs_only_the_rest(project, trio):
    trio.start().kill_coordinator()
    trio.let_go()
    wait_until(lambda: not is_running(trio.agent), "the agent to leave")
    assert trio.starts == "ab"
    shutil.rmtree(project.folder / "s")
    ran = project("resume", "--json")
    assert (ran.status, verdicts(ran), trio.starts) == (0, ["PASS"] * 3, "abc")
    assert (project("resume", "--json").json, trio.starts) == (ran.json, "abc")


def test_two_resumes_beside_a_live_run_start_nothing_twice(project, trio):
    trio.start()
    rivals = [project.start("resume", "--json") for _ in range(2)]
    wait_until(lambda: probes(project) == 3, "both rivals to reach the host")
    trio.let_go()
    assert [verdicts(project.finish(process)) for process in (*rivals, trio.coordinator)] == [
        ["PASS"] * 3
    ] * 3
    assert trio.starts == "abc"


def probes(project):
    with closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db", timeout=60)) as database:
        return database.execute("SELECT count(*) FROM probes").fetchone()[0]


def test_after_ctrl_c_only_retry_repeats_the_cancelled_cell(project, trio):
    trio.start().coordinator.send_signal(signal.SIGINT)
    assert project.finish(trio.coordinator).status == 130
    trio.let_go()
    ran = project("resume", "--json")
    assert (ran.status, verdicts(ran), trio.starts) == (3, ["PASS", "ERROR", "PASS"], "abc")
    ran = project("resume", "--retry", "--json")
    assert (ran.status, trio.starts) == (0, "abcb")
    assert len(project("show", "b", "here", "--json").json["attempts"]) == 2


def test_retry_leaves_a_fail_alone(project):
    project("run", project.script("f.sh", f"printf f >> {project.folder}/starts; {FAILS}"))
    assert (project("resume", "--retry").status, (project.folder / "starts").read_text()) == (1, "f")


def test_ctrl_c_on_resume_cancels_what_the_dead_coordinator_left_running(project, trio):
    trio.start().kill_coordinator()
    resumed = project.start("resume", "--json")
    ledger = next(project.folder.glob(".state/**/*.jsonl"))
    wait_until(lambda: len(holders(ledger)) == 2, "the second agent to wait for the batch")
    resumed.send_signal(signal.SIGINT)
    assert project.finish(resumed).status == 130
    wait_until(lambda: not is_running(trio.verifier), "the verifier to end")
    assert trio.starts == "ab"


def holders(path):
    def holds(pid):
        try:
            return str(path) in (os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd"))
        except OSError:
            return False

    return list(filter(holds, filter(str.isdigit, os.listdir("/proc"))))


def test_a_killed_agents_job_is_ended_by_the_next_run_and_never_repeated(project, trio):
    trio.start()
    # The agent notes a process just after starting it, and on a busy machine we could strike in between.
    [journal] = (path for path in project.folder.glob(".state/**/journal/*.*") if path.is_file())
    wait_until(lambda: f'"pid":{trio.verifier},' in journal.read_text(), "the journal to name the verifier")
    os.kill(trio.agent, signal.SIGKILL)
    assert verdicts(project.finish(trio.coordinator))[1:] == ["UNREACHABLE"] * 2
    project("probe")
    assert is_running(trio.verifier)
    assert project("run", project.script("other.sh", PASSES)).status == 0
    wait_until(lambda: not is_running(trio.verifier), "the orphan to end")

    latest = project("resume", "--json")
    assert (latest.json["run"], trio.starts) == (2, "ab")
    assert "`verifleet resume 1`" in latest.stderr
    ran = project("resume", 1, "--json")
    assert (verdicts(ran), trio.starts) == (["PASS", "ERROR", "PASS"], "abc")
    assert ran.cells["b", "here"]["reason"] == "interrupted: its agent died while it ran"


def test_a_link_that_hangs_half_open_keeps_nobody_waiting(project, trio, sshd, ssh_client):
    with Cable(sshd.port) as cable:
        project.configure({"h": cable.ssh_host(sshd, sshd.user, sshd.identity, project.folder, ssh_client)})
        trio.start()
        assert cable.cut(tell_server=False) == 1
        assert project.finish(trio.coordinator).status == 3
        trio.let_go()
        assert (verdicts(project("resume", "--json")), trio.starts) == (["PASS"] * 3, "abc")
        assert is_running(trio.agent)


def test_a_host_that_lost_its_journal_runs_nothing_again(project, trio):
    trio.start().kill_coordinator()
    trio.let_go()
    wait_until(lambda: not is_running(trio.agent), "the agent to leave")
    shutil.rmtree(project.folder / ".state")
    ran = project("resume", "--json")
    assert (verdicts(ran), trio.starts) == (["PASS", "ERROR", "ERROR"], "ab")
    assert "lost the journal" in ran.cells["c", "here"]["reason"]


def test_a_restored_database_gets_verdicts_without_a_second_start(project, trio):
    trio.start().kill_coordinator()
    shutil.copytree(project.folder / ".verifleet", project.folder / "backup")
    trio.let_go()
    assert project("resume").status == 0
    ledger = next(project.folder.glob(".state/**/*.jsonl"))
    wait_until(lambda: b"confirmed" in ledger.read_bytes(), "the host to forget the results")
    ran = project("resume", "--json", "--db", "sqlite:///backup/verifleet.db")
    assert (verdicts(ran), trio.starts) == (["PASS", "ERROR", "ERROR"], "abc")


def test_a_host_that_left_the_configuration_waits_for_its_return(project, trio):
    trio.start().kill_coordinator()
    trio.let_go()
    ran = project.configure({"other": {"transport": "local"}})("resume", "--json")
    assert (ran.status, ran.cells["c", "here"]["reason"]) == (3, "the host is no longer in the configuration")
    assert project.configure()("resume").status == 0


def test_a_host_named_by_its_address_is_dialled_again(project, sshd):
    assert project("run", project.script("a.sh", PASSES), "--on", sshd.address).status == 3
    (cell,) = project("resume", "--json").cells.values()
    assert "host key" in cell["reason"].lower() or "known_hosts" in cell["remedy"], cell


@pytest.mark.parametrize("name", [PEAK, "memory.withdrawn"])
def test_a_built_in_whose_code_changed_is_not_run_under_its_old_digest(project, name):
    loaded = config.load(project.folder / "verifleet.toml")
    (today,) = lookup.select(loaded, [PEAK])
    with open_store(project.database_url) as store:
        (target,) = selection.select(loaded.hosts, [])
        store.delivery.plan(RunKind.RUN, None, [(target, [replace(today, name=name, digest="old")])])
        project("resume")
        old, *new = store.results.cell(name, "here").attempts
    assert (old.digest, old.verdict) == ("old", "ERROR")
    assert "its code has changed" in old.result.reason
    assert [(a.digest, a.verdict) for a in new] == ([(today.digest, "BLOCKED")] if name == PEAK else [])


def test_with_no_such_run_it_says_so(project):
    assert "no runs" in project("resume").refusal
