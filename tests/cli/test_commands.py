"""`run`, `matrix`, `show`, `probe` and `list`, as a user meets them."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support.project import FAILS, PASSES


def test_matrix_repeats_a_stored_run_and_its_exit_status(project):
    first = project("run", project.script("a.sh", FAILS), "--subject", "build 7", "--json")
    second = project("run", project.script("a.sh", PASSES), "--json")
    assert (first.status, first.json["subject"], second.status) == (1, "build 7", 0)
    assert project("matrix", first.json["run"], "--json") == first
    assert project("matrix", "--json") == second


def test_show_has_typed_readings_output_digest_and_facts(project):
    record = '{"verdict": "PASS", "readings": {"n": "67379200", "f": 0.5, "b": true, "t": "max", "z": null}}'
    project("run", project.script("café check.sh", f"echo '{record}'; echo aside >&2", claim="It adds up"))
    shown = project("show", "café check", "here", "--json").json
    assert shown["readings"] == {"n": 67379200, "f": 0.5, "b": True, "t": "max", "z": None}
    assert (shown["attempts"][0]["stdout"], shown["attempts"][0]["stderr"]) == (record + "\n", "aside\n")
    assert shown["digest"] == project("list", "café check.sh", "--json").json["verifiers"][0]["digest"]
    assert shown["facts"]["kernel.release"] == os.uname().release
    assert "Claim: It adds up" in project("show", "café check", "here").stdout


def test_a_condition_chooses_hosts_by_their_fresh_facts(project):
    wider = ["env", f"PATH={project.folder}:{os.environ['PATH']}"]
    project.configure({"plain": {"transport": "local", "via": wider}, "lacking": {"transport": "local"}})
    (project.folder / project.write("rare", "")).chmod(0o755)
    script = project.script("a.sh", PASSES)
    assert project("run", script, "--on", "program.rare", "--json").verdicts == {("a", "plain"): "PASS"}
    assert [host["host"] for host in project("probe", "--on", "!program.rare", "--json").json["hosts"]] == [
        "lacking"
    ]


def test_a_condition_that_no_host_meets_is_refused_and_leaves_no_run(project):
    assert (
        "matches no host"
        in project("run", project.script("a.sh", PASSES), "--on", "kernel.version<2").refusal
    )
    assert "no runs" in project("matrix").refusal


def test_a_host_whose_facts_are_unknown_is_not_quietly_left_out(project):
    project.configure({"here": {"transport": "local"}, "gone": {"transport": "local", "via": ["false"]}})
    ran = project("run", project.script("a.sh", PASSES), "--on", "kernel.version>2", "--json")
    assert (ran.status, ran.verdicts["a", "gone"]) == (3, "UNREACHABLE")
    assert project("probe").status == 3


def test_with_no_configuration_the_host_is_local_and_the_store_is_the_users(project):
    (project.folder / "verifleet.toml").unlink()
    assert project("run", project.script("a.sh", PASSES), "--json").verdicts == {("a", "local"): "PASS"}
    assert (project.folder / ".data/verifleet/verifleet.db").exists()


def test_config_and_db_come_from_options_anywhere_or_the_environment(project):
    (project.folder / "verifleet.toml").rename(project.folder / "other.toml")
    project("--config", "other.toml", "run", project.script("a.sh", PASSES), "--db", "sqlite:///x.db")
    project.env["VERIFLEET_DB"] = "sqlite:///x.db"
    assert project("matrix", "--json").verdicts == {("a", "here"): "PASS"}


def test_the_agent_works_where_the_home_is_not_writable(project):
    (project.folder / "tmp").mkdir()
    project.env.update(XDG_STATE_HOME="/proc/nowhere", TMPDIR=str(project.folder / "tmp"))
    assert project("run", project.script("a.sh", PASSES)).status == 0
    assert list(project.folder.glob("tmp/verifleet-*/agent-*.bundle"))


def test_a_damaged_or_exposed_copy_of_the_agent_is_not_run(project):
    project("probe")
    (cached,) = project.folder.glob(".state/verifleet/agent/agent-*.bundle")
    whole = cached.read_bytes()
    cached.write_bytes(whole.replace(b"hello", b"jello"))
    assert project("probe").status == 0
    assert cached.read_bytes() == whole
    cached.parent.chmod(0o777)
    project.configure({"h": {"transport": "local", "state_dir": str(cached.parent)}})
    assert "no private, writable folder" in project("probe", "--json").json["hosts"][0]["problem"]["reason"]


def test_probe_diagnoses_a_copied_tree_with_a_remedy(project):
    project.write("bundle/proc/cmdline", "ro cgroup_disable=memory\n")
    assert "Remove cgroup_disable=memory" in project("probe", "--root", "bundle").stdout
    facts = project("probe", "--root", "bundle", "--json").json["hosts"][0]["facts"]
    assert (facts["memory.cause"], facts["kernel.release"]) == ("disabled-at-boot", None)


def test_a_terminal_sees_progress_while_json_stays_clean(project):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "verifleet", "run", project.script("a.sh", PASSES), "--json"]
    env = {**project.env, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=project.folder, env=env, stdout=subprocess.PIPE, stderr=theirs
    ) as process:
        os.close(theirs)
        seen = b""
        while b"1 PASS" not in seen:
            seen += os.read(ours, 4096)
        assert process.stdout.read().startswith(b'{"run": 1')
    os.close(ours)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], "Did you mean 'run'"),
        (["run", "--no-such-option"], "verifleet run --help"),
        (["run", "memory.peak-survives-chld"], "Did you mean 'memory.peak-survives-child'"),
        (["run", "a.sh", "--on", "hera"], "Did you mean 'here'"),
        (["run", "a.sh", "--on", "swap.byte>0"], "Did you mean 'swap.bytes'"),
        (["run", "a.sh", "--config", "absent.toml"], "Cannot read absent.toml"),
        (["run", "a.sh", "--db", "sqlite:////proc/nowhere/x.db"], "Cannot create the database"),
        (["run", "a.sh", "--db", "sqlite:///a.sh"], "not a database"),
        (["run", "a.sh", "--db", "results.db"], "sqlite:///PATH"),
        (["probe", "--root", "a.sh"], "neither proc nor sys"),
        (["matrix", "latest"], "not a valid integer"),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_input_gets_one_line_and_exit_2(project, arguments, message):
    project.script("a.sh", PASSES)
    assert message in project(*arguments).refusal


def test_asking_for_what_was_never_run_says_what_was(project):
    project("run", project.script("check.sh", PASSES))
    assert "The latest is 1" in project("matrix", 10**30).refusal
    assert "Did you mean 'check'" in project("show", "chek", "here").refusal


def test_help_imports_no_heavy_library(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    ran = project("--help")
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}
    assert "click" in imported and "Run verifiers on hosts" in ran.stdout
    assert not imported & {"sqlalchemy", "fabric", "rich", "msgspec", "celery", "verifleet_agent"}


def test_the_shell_can_complete_commands_and_options(project):
    def completions(words):
        project.env.update(
            _VERIFLEET_COMPLETE="bash_complete", COMP_WORDS=words, COMP_CWORD=str(words.count(" "))
        )
        return [line.partition(",")[2] for line in project().stdout.splitlines()]

    assert completions("verifleet ma") == ["matrix"]
    assert completions("verifleet run --su") == ["--subject"]
    assert completions("verifleet run --on h") == ["here"]


def test_a_subject_from_an_unset_variable_is_refused(project):
    assert "--subject is empty" in project("run", "--subject", "").refusal


def test_ctrl_c_inside_generated_code_ends_with_130_too(tmp_path):
    """Dataclasses and SQLAlchemy `exec` text while they are imported."""
    (tmp_path / "interrupted.py").write_text(
        "from verifleet.cli import main\nmain._run = lambda: exec('raise KeyboardInterrupt')\nmain.main()"
    )
    ran = subprocess.run([sys.executable, "-m", "interrupted"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (130, "verifleet: interrupted\n")
