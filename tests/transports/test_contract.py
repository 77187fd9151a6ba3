"""What every transport must do. Each supplies only the `reach` fixture."""

import signal
import sys

import pytest

from tests.support.project import BLOCKS, FAILS, PASSES, Project, shell
from tests.support.waiting import is_running, pid_from, wait_until


@pytest.fixture(scope="module")
def zoo(reach, tmp_path_factory):
    """One run of scripts that misbehave in every way; the well-behaved `zz-last` comes after them all."""
    project = reach(Project(tmp_path_factory.mktemp("zoo")))
    detach = "setsid sh -c 'echo $$ > {0}; exec sleep 600' & until [ -s {0} ]; do sleep 0.05; done"
    for name, body, declared in [
        ("passes.sh", PASSES, {}),
        ("fails.sh", FAILS, {}),
        ("blocks.sh", BLOCKS, {}),
        ("crash.py", "raise RuntimeError('the disk is on fire')", {}),
        ("syntax.py", "def broken(:", {}),
        ("segfault.sh", f"{PASSES}; kill -SEGV $$", {}),
        ("silent.sh", "true", {}),
        ("contradicts.sh", f"{PASSES}; exit 1", {}),
        ("hang.sh", f"({detach.format(project.folder / 'hang.pid')}); sleep 600", {"timeout": 3}),
        ("stray.sh", f"({detach.format(project.folder / 'stray.pid')}); {PASSES}", {}),
        ("flood.sh", "yes", {"timeout": 1}),
        ("cut.sh", f"yes | head -c 5000000; {PASSES}", {}),
        ("noisy.sh", f"yes | head -c 5000000 >&2; {PASSES}", {}),
        ("bytes.sh", rf"printf 'caf\351 \377\000\n'; {PASSES}", {}),
        ("euros.py", 'print(\'{"verdict": "PASS", "reason": "%s"}\' % ("\\u20ac" * 1500))', {}),
        ("reads.sh", f"cat; {PASSES}", {}),
        ("env.sh", """echo '{"verdict": "PASS", "reason": "'"$X"'"}'""", {"env": {"X": "a; echo $(b) 'c'"}}),
        ("needy.sh", PASSES, {"needs": ["program.no-such-program"]}),
        ("scratchy.sh", PASSES, {"env": {"CGROUP_ROOT": "{scratch}"}}),
        ("zz-last.sh", PASSES, {}),
    ]:
        project.script(f"scripts/{name}", body, **declared)
    project.write("scripts/awk", '#!/usr/bin/awk -f\nBEGIN { print "{\\"verdict\\": \\"PASS\\"}" }\n')
    project.write("scripts/alien", "#!/usr/bin/env no-such-language\n")
    ran = project("run", "scripts", "--json")
    return project, {verifier: cell for (verifier, _), cell in ran.cells.items()}, ran.status


@pytest.mark.parametrize(
    ("name", "verdict", "reason"),
    [
        ("passes", "PASS", ""),
        ("fails", "FAIL", "it did not hold"),
        ("blocks", "BLOCKED", "not here"),
        ("crash", "ERROR", "RuntimeError: the disk is on fire"),
        ("syntax", "ERROR", "SyntaxError"),
        ("segfault", "ERROR", "SIGSEGV"),
        ("silent", "ERROR", "no JSON verdict"),
        ("contradicts", "ERROR", "printed PASS but exited 1"),
        ("hang", "ERROR", "timed out after 3 s"),
        ("flood", "ERROR", "timed out after 1 s"),
        ("cut", "ERROR", "output was cut"),
        ("noisy", "PASS", ""),
        ("bytes", "PASS", ""),
        ("euros", "PASS", "\u20ac" * 1500),
        ("reads", "PASS", ""),
        ("env", "PASS", "a; echo $(b) 'c'"),
        ("awk", "PASS", ""),
        ("alien", "BLOCKED", "no-such-language was not found"),
        ("needy", "BLOCKED", "no-such-program was not found"),
        ("zz-last", "PASS", ""),
    ],
    ids=lambda value: value[:20],
)
def test_each_script_gets_the_verdict_it_earned(zoo, name, verdict, reason):
    cell = zoo[1][name]
    assert cell["verdict"] == verdict, cell
    assert reason in (cell["reason"] or "")


def test_a_fail_outranks_errors_in_the_exit_status(zoo):
    assert zoo[2] == 1


def test_a_host_without_scratch_runs_nothing_that_needs_one(zoo):
    assert zoo[1]["scratchy"]["verdict"] == "BLOCKED"
    assert zoo[1]["scratchy"]["exit_status"] is None


def test_a_deadline_kills_a_detached_grandchild(zoo):
    assert not is_running(pid_from(zoo[0].folder / "hang.pid"))


def test_a_process_left_behind_is_killed_and_reported(zoo):
    project, cells, _ = zoo
    assert not is_running(pid_from(project.folder / "stray.pid"))
    assert any("left processes behind" in note for note in cells["stray"]["notes"])


def test_a_flood_is_stored_capped_and_says_so(zoo):
    (attempt,) = zoo[0]("show", "cut", "h", "--json").json["attempts"]
    assert 1 << 19 <= len(attempt["stdout"]) < (1 << 20) + 8192
    assert "bytes dropped from here on]" in attempt["stdout"]


def test_the_agent_runs_behind_via_and_its_noise(reach, project):
    noisy = 'echo Welcome; printf "{not json"; echo warning >&2; export VIA=yes; exec "$@"'
    reach(project, via=["sh", "-c", noisy, "sh"])
    ran = project("run", project.script("via.sh", f'[ "$VIA" = yes ] && {PASSES}'), "--json")
    assert (ran.status, ran.verdicts) == (0, {("via", "h"): "PASS"})


def test_a_host_without_python_is_blocked(reach, project):
    cell = reach(project, python="/no/such/python")("run", project.script("a.sh", PASSES), "--json").cells[
        "a", "h"
    ]
    assert (cell["verdict"], cell["cause"]) == ("BLOCKED", "missing-program")


def test_a_python_that_is_too_old_is_named(reach, project):
    disguise = "import sys; sys.version_info = (3, 6, 15); exec(sys.argv[1])"
    body = (
        f'#!/bin/sh\n[ "$1" = -V ] && exec echo Python 3.6.15\nexec {sys.executable} -c "{disguise}" "$4"\n'
    )
    old = project.folder / project.write("old-python", body)
    old.chmod(0o755)
    cell = reach(project, python=str(old))("run", project.script("a.sh", PASSES), "--json").cells["a", "h"]
    assert (cell["cause"], cell["reason"]) == ("missing-program", "the host has only Python 3.6.15")


def test_ctrl_c_cancels_the_running_job_and_starts_no_other(reach, project):
    reach(project)
    project.script("s/a.sh", PASSES)
    project.script("s/b.sh", f"echo $$ > {project.folder}/pid; exec sleep 600")
    project.script("s/c.sh", f"touch {project.folder}/started; {PASSES}")
    running = project.start("run", "s", "--json")
    pid = pid_from(project.folder / "pid")
    running.send_signal(signal.SIGINT)
    ran = project.finish(running)
    assert (ran.status, list(ran.verdicts.values())) == (130, ["PASS", "ERROR", "UNREACHABLE"])
    assert not is_running(pid)
    assert not (project.folder / "started").exists()


def test_each_result_is_committed_as_it_arrives(reach, project):
    reach(project)
    project.script("s/a.sh", PASSES)
    project.script(
        "s/b.sh", f"touch {project.folder}/began; until [ -e {project.folder}/go ]; do sleep 0.1; done"
    )
    running = project.start("run", "s")
    try:
        wait_until((project.folder / "began").exists, "the second script")
        wait_until(lambda: project("matrix", "--json").verdicts["a", "h"] == "PASS", "the first result")
        assert project("matrix", "--json").verdicts["b", "h"] == "UNREACHABLE"
    finally:
        project.write("go", "")
        project.finish(running)


def test_folders_and_artifacts_arrive_and_collected_files_come_back(reach, project):
    project.write("suite/.hidden/data", bytes(range(256)) * 9000)
    project.write("build", bytes(range(256)) * 9000)
    table = shell("cmp .hidden/data {artifact}; echo said > log", path="suite", collect=["log"])
    assert reach(project, verifiers={"v": table})("run", "v", "--artifact", "build").status == 0
    (attempt,) = project("show", "v", "h", "--json").json["attempts"]
    assert attempt["files"] == [{"name": "log", "size": 5, "cut": False, "text": "said\n"}]
