import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.waiting import is_running, pid_from, wait_until
from verifleet_agent.contract.messages import Batch, Job, Program
from verifleet_agent.jobs import recovery
from verifleet_agent.jobs.journal import Journal
from verifleet_agent.system.processes import identify

BATCH = Batch("b", 7, [Job(attempt, Program(1)) for attempt in (1, 2)])


@pytest.fixture
def journal(tmp_path):
    return Journal(str(tmp_path / "state"))


@pytest.fixture
def ledger(journal, tmp_path):
    """Its first job is running."""
    ledger = journal.open("b")
    assert ledger.try_lock()
    ledger.accept(BATCH)
    (tmp_path / "work/inside").mkdir(parents=True)
    ledger.note_start(1, str(tmp_path / "work"))
    return ledger


@pytest.fixture
def spawn():
    started = []

    def start(script="exec sleep 600"):
        started.append(subprocess.Popen(["sh", "-c", script], start_new_session=True))
        return started[-1].pid

    yield start
    for process in started:
        process.kill()
        process.wait()


def reasons(journal):
    ledger = journal.open("b")
    assert ledger.try_lock()
    ledger.accept(BATCH)
    recovery.recover(ledger)
    return [e.result and json.loads(e.result)["result"]["detail"] for e in ledger.entries.values()]


def test_a_dead_agents_process_tree_and_folder_go_and_a_bystander_stays(journal, ledger, spawn, tmp_path):
    bystander = spawn()
    verifier = spawn(f"setsid sh -c 'echo $$ > {tmp_path}/pid; exec sleep 600' & wait")
    detached = pid_from(tmp_path / "pid")
    ledger.note_process(1, identify(verifier))
    ledger.close()
    assert recovery.sweep(journal) == ["b"]
    wait_until(lambda: not is_running(verifier) and not is_running(detached), "the tree to end")
    assert is_running(bystander)
    assert not (tmp_path / "work").exists()
    assert recovery.sweep(journal) == []
    assert reasons(journal) == ["its agent died while it ran", None]


def test_a_live_agents_work_is_left_alone(journal, ledger, spawn, tmp_path):
    verifier = spawn()
    ledger.note_process(1, identify(verifier))
    assert recovery.sweep(journal) == []
    assert is_running(verifier)
    assert (tmp_path / "work").exists()


@pytest.mark.parametrize("difference", [{"start": 1}, {"boot": "another"}])
def test_a_stranger_with_the_same_pid_is_left_alone(journal, ledger, spawn, difference):
    stranger = spawn("exec sleep 600")
    ledger.note_process(1, replace(identify(stranger), **difference))
    ledger.close()
    assert recovery.sweep(journal) == ["b"]
    assert "\nState:\tS" in wait_until(lambda: _status_once_asleep(stranger), "the stranger to sleep on")


def _status_once_asleep(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return "\nState:\tR" not in status and "\nState:\tD" not in status and status


def test_only_journalled_scratch_directories_are_removed(journal, ledger, tmp_path):
    for name in ("verifleet-ours", "verifleet-theirs", "system.slice"):
        (tmp_path / "cgroups" / name / "child").mkdir(parents=True)
    ledger.note_cgroup(1, str(tmp_path / "cgroups/verifleet-ours"))
    ledger.note_cgroup(1, str(tmp_path / "cgroups/system.slice"))
    ledger.close()
    recovery.sweep(journal)
    assert sorted(os.listdir(tmp_path / "cgroups")) == ["system.slice", "verifleet-theirs"]


@pytest.mark.parametrize("line", [0, 1])
def test_a_damaged_journal_starts_nothing_again(journal, ledger, tmp_path, line):
    ledger.close()
    path = tmp_path / "state/journal/b.jsonl"
    lines = path.read_bytes().split(b"\n")
    lines[line] = bytes(len(lines[line]))
    path.write_bytes(b"\n".join(lines))
    assert reasons(journal) == ["the host's journal is damaged, and it may have run"] * 2


def test_only_old_confirmed_batches_and_old_agents_are_pruned(journal, ledger, tmp_path):
    state = tmp_path / "state"
    for age in ("old", "new"):
        done = journal.open(age)
        assert done.try_lock()
        done.confirm()
        (state / f"agent-{age}.zip").touch()
        (state / f"agent-{age}.bundle").touch()
    (state / "notes.txt").touch()
    for name in ("journal/old.jsonl", "journal/b.jsonl", "agent-old.zip", "agent-old.bundle", "notes.txt"):
        os.utime(state / name, (0, 0))
    recovery.prune(journal)
    assert sorted(os.listdir(state)) == ["agent-new.bundle", "agent-new.zip", "journal", "notes.txt"]
    assert sorted(os.listdir(state / "journal")) == ["b.jsonl", "id", "new.jsonl"]
