"""The agent as a process, spoken to by hand, on whichever Python runs the tests."""

import base64
import importlib
import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import verifleet_agent
from tests.support.waiting import is_running, pid_from, wait_until
from verifleet_agent.contract.messages import MARK, MAX_OUTPUT_BYTES


class Agent:
    def __init__(self, state):
        code = "import sys; sys.path[:0] = sys.argv[1:2]; from verifleet_agent import session as s"
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-I",
                "-S",
                "-c",
                f"{code}; s.serve(sys.argv[2])",
                Path(verifleet_agent.__file__).parents[1],
                state,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.send("probe", {"settings": {"scratch": False}, "asked": [], "definitions": {}})
        self.hello = self.receive("hello")

    def send(self, kind, body):
        self.process.stdin.write(json.dumps({kind: body}).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self, kind):
        for line in self.process.stdout:
            message = json.loads(line[len(MARK) :])
            assert "fault" not in message, message
            if kind in message:
                return message[kind]
        raise AssertionError(f"the agent left without a {kind}")

    def submit(self, *programs):
        jobs = [{"attempt": n, "program": {"timeout": 60, **program}} for n, program in enumerate(programs)]
        self.send("run", {"id": "b", "probe": 1, "jobs": jobs})

    def run(self, program):
        self.submit(program)
        outcome = self.receive("result")
        return {**outcome, **{name: base64.b64decode(outcome[name]) for name in ("stdout", "stderr")}}

    def leave(self):
        self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait()


@pytest.fixture
def agent(tmp_path):
    agent = Agent(tmp_path)
    yield agent
    agent.leave()


def shell(text, **more):
    return {"command": ["sh", "-c", text], **more}


def test_every_module_imports():
    names = [module.name for module in pkgutil.walk_packages(verifleet_agent.__path__, "verifleet_agent.")]
    assert all(importlib.import_module(name) for name in names if ".worker" not in name)
    assert "verifleet_agent.verifiers.memory.peak_survives_child" in names


def test_it_reports_the_python_that_runs_it(agent):
    assert agent.hello["facts"]["python.version"] == "{}.{}.{}".format(*sys.version_info)


def test_output_and_status_come_back_exactly(agent):
    outcome = agent.run(shell(r"printf '\377\000'; echo oh >&2; exit 7"))
    assert (outcome["status"], outcome["stdout"], outcome["stderr"]) == (7, b"\xff\0", b"oh\n")


def test_a_flood_keeps_its_start_and_its_end(agent):
    outcome = agent.run(shell("echo first; head -c 9000000 /dev/zero; echo last"))
    assert outcome["stdout"].startswith(b"first\n") and outcome["stdout"].endswith(b"last\n")
    assert outcome["stdout_dropped"] == 9000000 - outcome["stdout"].count(0)
    assert len(outcome["stdout"]) <= MAX_OUTPUT_BYTES


def test_a_deadline_kills_what_ignores_signals_and_leaves_the_session(agent, tmp_path):
    escape = f"trap '' TERM HUP; (setsid sh -c 'echo $$ > {tmp_path}/pid; exec sleep 600' &); sleep 600"
    assert agent.run(shell(escape, timeout=3))["ending"] == "timed-out"
    assert not is_running(pid_from(tmp_path / "pid"))


def test_a_verifier_that_kills_its_own_group_spares_the_agent(agent):
    assert agent.run(shell("kill -KILL 0"))["status"] == -9


def test_a_verifier_inherits_no_ignored_signal_and_no_descriptor(agent):
    lines = agent.run(shell("grep SigIgn /proc/$$/status; ls /proc/$$/fd"))["stdout"].decode().splitlines()
    hangup, interrupt, broken_pipe = 1 << 0, 1 << 1, 1 << 12
    assert int(lines[0].split()[1], 16) & (hangup | interrupt | broken_pipe) == 0
    assert lines[1:] == ["0", "1", "2"]


def test_a_verifier_gets_a_fresh_folder_that_is_removed(agent):
    listing, folder = agent.run(shell("ls -A | wc -l; mkdir -p a/b; touch a/b/c; pwd"))["stdout"].split()
    assert listing == b"0"
    assert not os.path.exists(folder)


def test_an_unmet_need_starts_nothing(agent, tmp_path):
    outcome = agent.run(shell(f"touch {tmp_path}/ran", needs=["kernel.version<2"]))
    assert outcome["obstacle"]["cause"] == "unmet-need"
    assert not (tmp_path / "ran").exists()


def test_after_the_link_drops_it_finishes_the_running_job_and_keeps_the_result(tmp_path):
    first = Agent(tmp_path)
    slow = shell(
        f"echo x >> {tmp_path}/starts; until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo finished"
    )
    first.submit(slow)
    wait_until((tmp_path / "starts").exists, "the job to start")
    first.process.stdin.close()
    (tmp_path / "go").touch()
    first.leave()
    second = Agent(tmp_path)
    assert second.run(slow)["stdout"] == b"finished\n"
    second.leave()
    assert (tmp_path / "starts").read_text() == "x\n"


def test_a_tree_too_deep_to_search_for_a_report_loses_no_result(agent):
    nest = "import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nraise SystemExit(1)"
    outcome = agent.run({"command": [sys.executable, "-c", nest], "report": "**/*.xml"})
    assert (outcome["ending"], outcome["status"]) == ("exited", 1)
    assert outcome["report"]["problem"]
