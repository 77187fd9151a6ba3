import shutil
from pathlib import Path

import pytest

from tests.support.kit import SOUND, kit_verifier
from tests.support.project import PASSES, shell


def test_scripts_run_as_windows_editors_save_them(project):
    block = '# /// script\n# [tool.verifleet]\n# env = { A = "b" }\n# ///'
    text = f'#!/bin/sh\n{block}\n[ "$A" = b ] && {PASSES}\n'
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        project.write(f"all/shell-{encoding}.sh", text.replace("\n", "\r\n").encode(encoding))
        project.write(f"all/kit-{encoding}.py", SOUND.replace("\n", "\r\n").encode(encoding))
    project.write("all/shell-cr.sh", text.replace("\n", "\r"))
    assert list(project("run", "all", "--json").verdicts.values()) == ["PASS"] * 7


def test_a_suites_cases_become_rows_and_a_skip_is_not_proven(project):
    suite = project.script("suite.sh", r"printf '1..2\nok 1 a\nok 2 b # SKIP no swap\n'", protocol="ktap")
    ran = project("run", suite, "--json")
    assert ran.verdicts == {
        ("suite", "here"): "PASS",
        ("suite/a", "here"): "PASS",
        ("suite/b", "here"): "BLOCKED",
    }
    assert (ran.status, ran.cells["suite/b", "here"]["reason"]) == (3, "no swap")


def test_a_binary_and_a_folder_are_sent(project):
    project.write("suite/data/result.txt", "1..1\nok 1 sent\n")
    project.write("suite/.git/secret", "")
    project.write("suite/run.sh", "#!/bin/sh\n[ ! -e .git ] && bin/cat data/result.txt\n")
    (project.folder / "suite/bin").mkdir()
    (project.folder / "suite/bin/cat").symlink_to(shutil.which("cat"))
    project.configure(
        verifiers={
            "yes": {"path": shutil.which("true"), "protocol": "exit"},
            "no": {"path": shutil.which("false"), "protocol": "exit"},
            "tree": {"path": "suite", "command": ["./run.sh"], "protocol": "ktap"},
            "typo": {"path": "suite", "command": ["./rnu.sh"]},
        }
    )
    found = project("run", "yes", "no", "tree", "typo", "--json").verdicts
    due = {"yes": "PASS", "no": "FAIL", "tree": "PASS", "tree/sent": "PASS", "typo": "BLOCKED"}
    assert {name: verdict for (name, _), verdict in found.items()} == due


def test_any_file_of_a_folder_changes_the_digest(project):
    project.configure(verifiers={"tree": {"path": "suite", "command": ["sh", "run.sh"]}})
    digests = set()
    for name in ("run.sh", "deep/data"):
        project.write(f"suite/{name}", "true")
        digests.add(project("list", "tree", "--json").json["verifiers"][0]["digest"])
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"path": "suite"}, "needs a command"),
        ({"path": "suite/empty", "command": ["x"]}, "holds no file"),
        ({"path": "absent", "command": ["x"]}, "does not exist"),
        ({"path": "suite/a.sh", "command": ["x"]}, "either path or command"),
        ({"path": "suite/a.sh", "protocol": "tap"}, "Did you mean 'ktap'?"),
        ({"path": "suite/a.sh", "timeout": "soon"}, "[verifiers.v]"),
        ({"path": "suite/a.sh", "collect": ["a", "{scratch}/memory.stat"]}, "{scratch} is not filled in"),
        ({"command": ["x"], "protocol": "junit", "report": "{artifact}/a.xml"}, "{artifact} is not filled"),
    ],
)
def test_a_wrong_table_is_refused(project, table, words):
    project.write("suite/a.sh", "")
    (project.folder / "suite/empty").mkdir()
    assert words in project.configure(verifiers={"v": table})("list", "v").refusal


def test_a_table_may_change_one_of_two_settings_that_go_together(project):
    writes = """echo '<testsuite><testcase name="a"/></testsuite>' > new.xml"""
    script = project.script("v.sh", writes, protocol="junit", report="old.xml")
    project.configure(verifiers={"v": {"path": script, "report": "new.xml"}})
    assert project("run", "v", "--json").verdicts == {("v", "here"): "PASS", ("v/a", "here"): "PASS"}


def test_collecting_a_folder_says_how_to_name_its_files(project):
    project.configure(verifiers={"v": shell("mkdir logs; echo a > logs/a", collect=["logs", "logs/**"])})
    notes = project("run", "v", "--json").cells["v", "here"]["notes"]
    assert [note for note in notes if "logs" in note] == [
        "logs is a folder, and was not collected; logs/** names its files"
    ]


def test_a_kit_verifier_is_read_without_being_run(project):
    trap = f"open({str(project.folder / 'ran')!r}, 'w')"
    project.write("mine.py", kit_verifier("pass", trap, needs=["swap.bytes > 0"], scratch=True, timeout=7))
    (listed,) = project("list", "mine.py", "--json").json["verifiers"]
    due = {
        "claim": "it holds",
        "control": "break it",
        "needs": ["swap.bytes>0"],
        "scratch": True,
        "timeout": 7,
    }
    assert due.items() <= listed.items()
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("'it holds'", "CLAIM", "claim is not a literal"),
        ("control='break it', ", "", "control"),
        ("'break it'", "' '", "empty claim or control"),
        ("scratch=", "scrach=", "Did you mean 'scratch'?"),
        ("scratch=False", "needs=['swap.byts>0']", "Did you mean 'swap.bytes'?"),
        ("@verifier", "#", "has 0 functions"),
        ("def verify", "def", "not valid Python"),
    ],
)
def test_a_wrong_declaration_is_refused(project, old, new, words):
    assert words in project("list", project.write("mine.py", SOUND.replace(old, new))).refusal


@pytest.mark.parametrize(
    ("head", "said"),
    [
        ("# /// script\n# [tool.verifeet]", "unknown key 'tool.verifeet'"),
        ("# /// script\n# [tools.verifleet]", "unknown key 'tools'"),
        ("# /// script", "unknown key 'needs'"),
        ("# // script\n# [tool.verifleet]", "is not opened"),
        ("# /// script\n# dependencies = []\n# ///\n# [tool.verifleet]", "ends before [tool.verifleet]"),
        ("# /// script\n# ///\n\n# /// script\n# [tool.verifleet]", "ends before [tool.verifleet]"),
        ("#/// script\n# dependencies = []\n# [tool.ruff]\n# [tool.verifleet]", "kernel.version<3"),
    ],
)
def test_needs_are_never_passed_over(project, head, said):
    ran = project("list", project.write("v.sh", f'{head}\n# needs = ["kernel.version<3"]\n# ///\n{PASSES}\n'))
    assert said in ran.stdout + ran.stderr


def test_a_folder_runs_its_programs_and_refuses_by_name_what_it_cannot_run(project):
    project.script("s/script.sh", PASSES)
    program = Path(shutil.which("true")).read_bytes()
    for name, content in (
        ("compiled", program),
        ("libx.so.1", program),
        ("README", "hi"),
        ("data.json", "{}"),
    ):
        (project.folder / project.write(f"s/{name}", content)).chmod(0o755)
    assert project("run", "s", "--json").verdicts == {
        ("compiled", "here"): "ERROR",
        ("script", "here"): "PASS",
    }
    (project.folder / project.write("s/bare", "exit 1")).chmod(0o755)
    assert "s/bare" in project("run", "s").refusal
    (project.folder / "s/bare").unlink()
    (project.folder / "s/gone.sh").symlink_to("nowhere")
    assert "s/gone.sh" in project("run", "s").refusal
