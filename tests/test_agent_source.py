import marshal
import os
import py_compile
import re
import subprocess
import sys
from pathlib import Path

import pytest

from verifleet import agent_source

OLDEST = Path(__file__).parents[1] / ".tools/python3.8/bin/python"
LOAD_TWO = """
import sys
given = sys.stdin.buffer
for _ in range(2):
    exec(given.read(int(given.readline())), {})
    print(getattr(sys.modules["verifleet_agent.contract.faults"], "EDITION", "first"), flush=True)
"""


def test_a_python_that_holds_an_older_agent_runs_the_one_that_it_is_sent(tmp_path, monkeypatch):
    def sent():
        agent_source.digest.cache_clear()
        agent_source._bundle.cache_clear()
        parts = agent_source.boot_code("load", str(tmp_path)), agent_source.bundle()
        return b"".join(map(agent_source.sized, parts))

    with monkeypatch.context() as patch:
        path = "verifleet_agent/contract/faults.py"
        patch.setitem(agent_source.sources(), path, agent_source.sources()[path] + b"EDITION = 'second'\n")
        second = sent()
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", LOAD_TWO], input=sent() + second)

    assert printed.split()[1::2] == [b"first", b"second"]


def started(python, folder, then=""):
    """What that Python prints when it is offered the agent, and then runs some code."""
    sent = b"".join(
        map(agent_source.sized, (agent_source.boot_code("load", str(folder)), agent_source.bundle()))
    )
    code = f"import sys; given = sys.stdin.buffer; exec(given.read(int(given.readline())), {{}})\n{then}"
    return subprocess.check_output([python, "-I", "-S", "-c", code], input=sent).decode()


@pytest.mark.parametrize("python", [sys.executable, OLDEST], ids=["the same", "another"])
def test_no_python_compiles_the_agent_at_its_second_start(tmp_path, python):
    watch = "sys.addaudithook(lambda event, about: event == 'compile' and print(about[1]))"
    then = f"{watch}; import verifleet_agent.kit.entry, verifleet_agent.verifiers.pids.max_stops_forks"
    assert "send" in started(python, tmp_path)

    second = started(python, tmp_path, then)

    assert "cached" in second
    assert re.findall(r"verifleet_agent/\S+", second) == ["verifleet_agent/verifiers/pids/max_stops_forks.py"]


def test_a_traceback_on_a_host_has_the_source_and_no_path_of_the_coordinator(tmp_path):
    then = """
import traceback
from verifleet_agent.contract.messages import read_batch
try: read_batch({"jobs": [{}]})
except KeyError: print(traceback.format_exc())
"""
    shown = started(sys.executable, tmp_path, then)

    assert shown.count('File "verifleet_agent/contract/messages.py"') == 2
    assert 'job["program"]' in shown


def test_bytecode_is_never_of_an_earlier_source_than_the_digest(tmp_path, monkeypatch):
    file = tmp_path / "a.py"
    file.write_text("A = 1\n")
    py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = file.stat()
    file.write_text("A = 2\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    monkeypatch.setattr(agent_source, "_TOP", tmp_path)
    monkeypatch.setattr(agent_source, "sources", lambda: {"a.py": file.read_bytes()})

    exec(marshal.loads(agent_source._bytecode("a.py")), names := {})

    assert names["A"] == 2
