import pytest

from verifleet_agent.contract.messages import Program
from verifleet_agent.jobs.launch import missing_program


@pytest.mark.parametrize(
    ("words", "missing"),
    [
        (["absent"], "absent"),
        (["-S absent -u"], "absent"),
        (["-S", "A=b absent -u"], "absent"),
        (["-i", "-u", "HOME", "A=b c", "absent"], "absent"),
        (["-u", "HOME", "sh"], None),
        (["CFLAGS=-O2 -g all", "sh"], None),
        (["-C", "build", "./test"], None),
        (["PATH=/opt/bin", "elsewhere"], None),
        ([], None),
    ],
)
def test_only_the_program_that_env_would_seek_can_be_missing(words, missing):
    assert missing_program(Program(1, command=["env", *words]), {}) == missing


@pytest.mark.parametrize("command", [["tool"], ["env", "tool"]])
def test_a_relative_path_entry_is_in_the_folder_that_was_sent(tmp_path, command):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/tool").touch(0o700)
    program = Program(1, command=command, env={"PATH": "tools:/usr/bin"})
    assert missing_program(program, {}, str(tmp_path)) is None
