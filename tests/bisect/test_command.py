"""`bisect` on a real repository of a small program, through the command line."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.project import FAILS, PASSES, shell
from tests.support.waiting import wait_until

GOOD, BAD = "exit 0", 'echo "usage is $$ bytes"; exit 1'
BUILD = "sh build.sh"


class Program:
    """Its build joins its parts, in the order of their names, into one script."""

    def __init__(self, project):
        self.project, self.folder = project, project.folder / "my program"
        project.env["VERIFLEET_LAB_CACHE"] = str(project.folder / ".cache")
        project.configure(verifiers={"check": {"command": ["sh", "{artifact}"], "protocol": "exit"}})
        self.folder.mkdir()
        self.git("init", "-q", "-b", "main")
        self.first = self.commit(**{"build.sh": "cat *.part > out", "z.part": GOOD, ".gitignore": "out"})

    def git(self, *words):
        who = ("-c", "user.name=a", "-c", "user.email=a@localhost")
        return subprocess.check_output(["git", "-C", self.folder, *who, *words], text=True).strip()

    def commit(self, title="Change nothing", **files):
        for name, text in files.items():
            (self.folder / name).write_text(text + "\n")
        self.git("add", ".")
        self.git("commit", "-q", "--allow-empty", "-m", title)
        return self.git("rev-parse", "HEAD")

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def words(self, *more, good=None, bad="main", build=BUILD, artifact="out", verifier="check"):
        ends = ["--good", good or self.first, "--bad", bad]
        return [
            "bisect",
            verifier,
            "--repo",
            self.folder,
            *ends,
            "--build",
            build,
            "--artifact",
            artifact,
            *more,
        ]

    def bisect(self, *more, **changes):
        return self.project(*self.words(*more, **changes))


@pytest.fixture
def program(project):
    return Program(project)


def test_it_finds_a_culprit_on_a_merged_branch_and_leaves_no_trace(program, project):
    program.git("checkout", "-q", "-b", "topic")
    parent = program.commit()
    culprit = program.commit("Count twice [/red]", **{"b.part": BAD})
    program.git("checkout", "-q", "main")
    program.commit(**{"build.sh": "echo no such thing; exit 2"})
    program.commit(**{"build.sh": "cat *.part >out"})
    program.git("merge", "-q", "--no-edit", "topic")
    (program.folder / "z.part").write_text("work in progress")
    before = program.files()

    ran = program.bisect("--json")

    found = ran.json
    assert (ran.status, found["culprit"], found["candidates"], found["confirmed"]) == (
        0,
        culprit,
        [culprit],
        True,
    )
    assert (found["after"], found["title"], found["reverted"]["mark"]) == (
        [parent],
        "Count twice [/red]",
        "good",
    )
    assert (found["symptoms"], found["rate"]) == (["exited N: usage is N bytes"], 1)
    assert f"{culprit[:12]}, one of" in ran.stderr
    assert program.files() == before
    assert "There are no runs" in project("matrix").refusal
    assert not list(project.folder.glob(".cache/bisect/*"))


def test_an_older_bad_end_seeks_the_fix(program):
    broken = program.commit(**{"b.part": BAD})
    fix = program.commit("Count once", **{"b.part": ""})
    program.commit()

    ran = program.bisect(good="main", bad=broken)

    assert (ran.status, ran.stdout.splitlines()[:2]) == (0, [f"The fix is {fix}", "  Count once"])
    assert "with it reverted, the newer end is bad" in ran.stdout
    assert "Confirmed, with a confidence of 99.9" in ran.stdout


def test_other_failures_and_stale_artifacts_are_skips_that_leave_a_range(program):
    hidden = [
        program.commit(**{"a.part": "echo cannot connect; exit 1"}),
        program.commit(**{"a.part": "", "b.part": BAD, "build.sh": "true"}),
        program.commit(**{"build.sh": "echo syntax error; exit 2"}),
        program.commit(**{"build.sh": "cat *.part > out"}),
    ]

    ran = program.bisect("--json")

    assert (ran.status, ran.json["culprit"], ran.json["candidates"]) == (3, None, hidden)
    skips = {step["revision"]: step["reason"] for step in ran.json["steps"] if step["mark"] == "skip"}
    assert [skips[commit].partition(";")[0] for commit in hidden[:3]] == [
        "FAIL: exited 1: cannot connect",
        "the build left no out below the repository's top",
        "the build exited 2 (syntax error)",
    ]


def test_a_case_is_bisected_apart_from_the_rest_of_its_suite(program, project):
    project.configure(verifiers={"suite": {"command": ["sh", "{artifact}"], "protocol": "ktap"}})
    report = "echo 1..2; echo not ok 1 case1; echo {} 2 case2"
    good = program.commit(**{"z.part": report.format("ok")})
    culprit = program.commit(**{"z.part": report.format("not ok")})

    assert "fails in the same way" in program.bisect(verifier="suite", good=good).stderr
    assert program.bisect("--json", verifier="suite/case2", good=good).json["culprit"] == culprit


def test_the_same_command_goes_on_after_ctrl_c(program, project):
    hold, builds = project.folder / "hold", project.folder / "builds"
    culprit = program.commit(**{"b.part": BAD})
    last = program.commit(note="last")
    waits = f"git rev-parse HEAD | tee -a {builds} | grep {culprit} && mkdir {hold} && sleep 600; {BUILD}"
    first = project.start(*program.words(build=waits))
    wait_until(hold.exists, "the build of the culprit")
    first.send_signal(signal.SIGINT)
    assert project.finish(first).status == 130

    ran = program.bisect("--json", build=waits)

    assert (ran.status, ran.json["culprit"], builds.read_text().count(last)) == (0, culprit, 1)
    assert "going on from 8 runs" in ran.stderr


def test_a_second_ctrl_c_ends_it_at_once_and_without_a_traceback(program, project):
    began, told, over = (project.folder / name for name in ("began", "told", "over"))
    program.commit(**{"b.part": BAD})
    stubborn = f"trap 'touch {told}' TERM; touch {began}; until test -e {over}; do sleep 0.1; done"
    process = project.start(*program.words(build=stubborn))
    try:
        for sign in (began, told):
            wait_until(sign.exists, sign.name)
            process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), -signal.SIGINT)
    finally:
        over.touch()


def test_a_revert_that_does_not_apply_is_told(program):
    culprit = program.commit(**{"b.part": BAD})
    program.commit(**{"b.part": f"{BAD} # edited since"})

    ran = program.bisect()

    assert (ran.status, ran.stdout.splitlines()[0]) == (0, f"The culprit is {culprit}")
    assert "with it reverted, the newer end is skipped: the revert does not apply" in ran.stdout


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"good": "main~1"}, "The ends do not differ: --good main~1 fails in the same way"),
        ({"good": "main"}, "main and main are the same commit"),
        ({"good": "main", "bad": "main~2"}, "The bad end does not fail: --bad main~2 passed 40 times"),
        ({"good": "v9"}, "has no commit 'v9'"),
        ({"build": "exit 7"}, "--bad main does not fail in one way twice: the build exited 7"),
        ({"artifact": "../out"}, "so it would be the same for every commit"),
        ({"verifier": "core.*"}, "A bisection takes one verifier"),
    ],
)
def test_a_question_with_no_answer_is_refused(program, changes, said):
    program.commit(**{"b.part": BAD})
    program.commit()

    ran = program.bisect(**changes)

    assert (ran.status, ran.stdout, said in ran.stderr.splitlines()[-1]) == (2, "", True), ran.stderr


def test_kernels_need_a_lab_host_and_releases(program, project):
    assert "Only a lab host" in project("bisect", "core.rmdir-busy", "--good", "6.1", "--bad", "6.12").refusal
    project.configure({"k": {"transport": "lab", "kernel": "6.12"}})
    assert "add --repo DIR" in project("bisect", "core.rmdir-busy", "--good", "v6.1", "--bad", "6.12").refusal


def test_git_can_drive_run(program, project):
    program.commit(**{"a.part": "no-such-command; exit"})
    program.commit(**{"a.part": ""})
    culprit = program.commit(**{"b.part": BAD})
    run = [
        sys.executable,
        "-m",
        "verifleet",
        "--config",
        "../verifleet.toml",
        "run",
        "--exit-for",
        "git-bisect",
    ]

    def bisect(verifier):
        program.git("bisect", "start", "main", program.first)
        step = f"{BUILD} && {shlex.join([*run, verifier, '--artifact', 'out'])}"
        git = ["git", "bisect", "run", "sh", "-c", step]
        return subprocess.run(git, cwd=program.folder, env=project.env, capture_output=True, text=True).stdout

    assert "first bad commit" not in bisect("misspelt")
    assert f"{culprit} is the first bad commit" in bisect("check")


def test_the_exit_status_for_git(project):
    project.configure(verifiers={"good": shell("true"), "bad": shell("false"), "lost": shell("exit 127")})

    statuses = [
        project("run", name, "--exit-for=git-bisect").status for name in ("good", "bad", "lost", "nil")
    ]

    assert statuses == [0, 1, 125, 128]


def test_a_nightly_prints_the_command_for_a_regression_under_a_new_subject(project):
    project.configure(nightly={"verifiers": "my checks", "reports": "out"})
    project.script("my checks/quota.sh", f". {project.folder}/body")
    for subject, body in (("v1", PASSES), ("v2; rm x", FAILS)):
        project.write("body", body)
        night = project("nightly", "--subject", subject, "--artifact", "crun=body")

    [command] = [line.strip() for line in night.stdout.splitlines() if " bisect " in line]
    assert shlex.split(command) == [
        *("verifleet", "--config", f"{project.folder}/verifleet.toml"),
        *("bisect", f"{project.folder}/my checks/quota.sh", "--on", "here", "--repo", "DIR"),
        *("--good", "v1", "--bad", "v2; rm x", "--build", "COMMAND", "--artifact", "crun=PATH"),
    ]
    assert command in (project.folder / "out/latest/diff.md").read_text()
    assert project("nightly", "--json").json["bisect"] == []


def test_a_commit_that_lacks_the_failed_case_is_not_taken_for_good(program, project):
    project.configure(verifiers={"check": {"command": ["cat", "{artifact}"], "protocol": "ktap"}})
    good = program.commit(**{"z.part": "1..2\nok 1 a\nok 2 b"})
    culprit = program.commit(**{"z.part": "1..2\nok 1 a\nnot ok 2 b"})
    without = [program.commit(**{"z.part": "1..1\nok 1 a"}) for _ in range(4)]
    program.commit(**{"z.part": "1..2\nok 1 a\nnot ok 2 b"})
    assert program.bisect("--json", good=good).json["culprit"] == culprit
    assert "reports no case check/b" in program.bisect(good=without[0]).stderr


def test_the_edge_of_a_shallow_clone_is_never_confirmed(program, project):
    base = program.commit()
    program.git("checkout", "-q", "-b", "topic")
    program.commit(**{"b.part": BAD})
    for _ in range(4):
        program.commit()
    program.git("checkout", "-q", "main")
    program.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    whole, program.folder = program.folder, project.folder / "shallow"
    subprocess.run(["git", "clone", "-q", "--depth=3", whole.as_uri(), program.folder], check=True)
    ran = program.bisect("--json", good=base)
    assert (ran.status, ran.json["confirmed"]) == (3, False)
    assert "shallow" in ran.json["doubt"]


def test_nothing_that_a_build_left_in_a_submodule_or_a_closed_folder_stays(program, project):
    git = "git -c protocol.file.allow=always submodule -q"
    subprocess.run(["git", "clone", "-q", program.folder, project.folder / "lib"], check=True)
    subprocess.run(f"{git} add {project.folder}/lib lib", shell=True, cwd=program.folder, check=True)
    good, culprit = program.commit(), program.commit(**{"b.part": BAD})
    build = f"{git} update --init; test -e lib/out || cat *.part > lib/out; mkdir -p ro/d; chmod a-w ro"
    words = program.words("--json", good=good, build=build, artifact="lib/out")
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*as_a_user, sys.executable, "-m", "verifleet", *words]
    ran = subprocess.run(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE, check=True)
    assert json.loads(ran.stdout)["culprit"] == culprit
