"""What go and pytest really print and write."""

import os
import subprocess
import sys

import pytest

GO = """package m

import "testing"

func TestGood(t *testing.T) { println(`{"verdict": "PASS"}`) }
func TestLimits(t *testing.T) {
	t.Run("soft", func(t *testing.T) { t.Parallel() })
	t.Run("hard", func(t *testing.T) { t.Parallel(); t.Errorf("got %d", 7) })
}
func TestSwap(t *testing.T) { t.Run("on", func(t *testing.T) { t.Skip("no swap") }) }
"""
PYTEST = """
import pytest

@pytest.fixture
def broken():
    raise OSError("no disk")

def test_good(): print('{"verdict": "PASS"}\\\\nnot ok 1')
def test_bad(): assert 1 == 7
def test_setup(broken): pass
def test_swap(): pytest.skip("no swap")
"""


def rows(ran):
    return {cell["verifier"]: (cell["verdict"], cell["reason"]) for cell in ran.json["cells"]}


@pytest.fixture(scope="module")
def go_env(tmp_path_factory):
    cache = tmp_path_factory.mktemp("go")
    return {"GOCACHE": str(cache), "GOPATH": str(cache), "GOPROXY": "off", "GOTOOLCHAIN": "local"}


def go(project, env, source):
    project.write("m/go.mod", "module m\n\ngo 1.19\n")
    project.write("m/m_test.go", source)
    command = ["go", "test", "-json", "-vet=off", "-count=1", "./..."]
    project.configure(verifiers={"go": {"path": "m", "command": command, "protocol": "gotest", "env": env}})
    return rows(project("run", "go", "--json"))


def test_go(project, go_env):
    found = go(project, go_env, GO)
    assert found["go/m.TestLimits/hard"] == ("FAIL", "m_test.go:8: got 7")
    assert found["go/m.TestSwap/on"] == ("BLOCKED", "m_test.go:10: no swap")
    assert {name for name, row in found.items() if row[0] == "PASS"} == {
        "go/m.TestGood",
        "go/m.TestLimits/soft",
    }
    for _ in range(2):
        command = ["go", "test", "-json", "-vet=off", "-run", "Good", "./..."]
        log = subprocess.check_output(command, cwd=project.folder / "m", env=os.environ | go_env)
    replayed = project("import", project.write("log", log), "--verifier", "go", "--host", "ci", "--json")
    assert rows(replayed)["go/m.TestGood"] == ("BLOCKED", "Go replayed a cached result")


@pytest.mark.parametrize(
    ("more", "verdict", "told"),
    [
        ("func broken( {", "ERROR", "could not be built"),
        ('func TestMain(m *testing.M) { m.Run(); panic("late") }', "ERROR", "panic: late"),
        ("func TestPanic(t *testing.T) { var p *int; *p = 1 }", "FAIL", "later tests never ran"),
    ],
)
def test_go_that_breaks_off(project, go_env, more, verdict, told):
    found = go(project, go_env, GO.partition("func TestLimits")[0] + more)
    assert found["go"][0] == verdict and told in found["go"][1]


def test_pytest(project):
    project.write("t/test_it.py", PYTEST)
    command = [sys.executable, "-m", "pytest", "--junitxml=out.xml", "-o", "junit_logging=all"]
    table = {"path": "t", "command": command, "protocol": "junit", "report": "out.xml"}
    project.configure(verifiers={"py": table})
    found = rows(project("run", "py", "--json"))
    assert found == {
        "py": ("FAIL", "1 of 4 cases failed: test_it.test_bad; 1 of 4 cases broke: test_it.test_setup"),
        "py/test_it.test_good": ("PASS", None),
        "py/test_it.test_bad": ("FAIL", "assert 1 == 7"),
        "py/test_it.test_setup": ("ERROR", 'failed on setup with "OSError: no disk"'),
        "py/test_it.test_swap": ("BLOCKED", "no swap"),
    }
    project("pack", "py", "-o", "packed.py")
    result = subprocess.run([sys.executable, "packed.py"], cwd=project.folder, capture_output=True).stdout
    assert rows(project("import", project.write("result", result), "--json")) == found
    edited = result.replace(b'"failure", "assert', b'"", "assert')
    assert "was edited" in project("import", project.write("result", edited)).refusal


@pytest.mark.parametrize(
    ("second", "options", "status"),
    [
        ("pass", [], 0),
        ("pass", ["-x"], 3),
        ("raise KeyboardInterrupt", ["-q", "--color=yes"], 3),
        ("pytest.exit('no disk')", [], 3),
    ],
)
def test_a_waiver_does_not_cover_the_tests_that_pytest_never_reached(project, second, options, status):
    project.write("t/test_it.py", f"import pytest\ndef test_a(): assert 1 == 7\ndef test_b(): {second}\n")
    pytest_command = [sys.executable, "-m", "pytest", "--junitxml=out.xml", *options]
    like_make = ["sh", "-c", '"$@" || exit 2', "sh", *pytest_command]
    table = {"path": "t", "command": like_make, "protocol": "junit", "report": "out.xml"}
    project.configure(verifiers={"py": table})
    policy = '[[require]]\nverifiers = ["py"]\n[[waive]]\nverifier = "py/*test_a"\n'
    policy += 'reason = "known"\nowner = "ops"\nexpires = 2999-01-01\n'
    assert project("run", "py", "--subject", "s").status == 1
    decided = project("signoff", project.write("policy.toml", policy), "--subject", "s")
    assert decided.status == status, decided.stdout + decided.stderr


def test_a_report_that_came_with_the_folder_measured_nothing(project):
    project.write("t/out.xml", '<testsuite><testcase name="a"/></testsuite>')
    table = {"path": "t", "command": ["true"], "protocol": "junit", "report": "out.xml"}
    project.configure(verifiers={"py": table})
    assert rows(project("run", "py", "--json")) == {
        "py": ("ERROR", "exited 0, and it wrote no new report out.xml")
    }
