"""`signoff` and `verify` as a user runs them, on local hosts."""

import json
import shlex
import subprocess

import pytest

from tests.support.evidence import waive
from tests.support.project import FAILS, PASSES, Project, toml

HOSTS = {"a": {"transport": "local", "tags": ["x"]}, "b": {"transport": "local"}}


@pytest.fixture
def project(project):
    project.script("good.sh", PASSES)
    project.script("bad.sh", FAILS)
    return project.configure(HOSTS, verifiers={"good": {"path": "good.sh"}, "bad": {"path": "bad.sh"}})


def require(verifiers, *on_each):
    return f"[[require]]\nverifiers = {toml(verifiers)}\n" + (
        f"on_each = {toml(on_each)}\n" if on_each else ""
    )


def signoff(project, policy, *more, subject="rc1"):
    return project("signoff", project.write("policy.toml", policy), "--subject", subject, *more)


def standings(ran):
    return [requirement["standing"] for requirement in ran.json["requirements"]]


def test_the_printed_command_supplies_what_is_missing_until_the_verifier_changes(project):
    policy, subject = require("good", "@x", "b, kernel.version>1"), "rc 1's"
    project("run", "good", "--on", "a", "--subject", subject)
    project("run", "good", "--subject", "another")
    first = signoff(project, policy, subject=subject)
    assert first.status == 3
    assert "only a label" in first.stdout
    (command,) = (line for line in first.stdout.splitlines() if "verifleet run" in line)
    assert project(*shlex.split(command)[1:], "--json").verdicts == {("good", "b"): "PASS"}
    second = signoff(project, policy, "--json", "--html", "page.html", subject=subject)
    assert "ACCEPTED" in (project.folder / "page.html").read_text()
    assert (second.status, second.json["decision"]) == (0, "ACCEPTED")

    project.script("good.sh", PASSES + " # edited")
    assert standings(signoff(project, policy, "--json", subject=subject)) == ["missing", "missing"]


def test_run_runs_just_the_missing_cells(project):
    project("run", "good", "--on", "a", "--subject", "rc1")
    policy = require("good", "a", "b, !program.no-such-program") + require("bad", "a", "kernel.version<1")
    ran = signoff(project, policy + waive("bad", "2999-01-01"), "--run", "--json")
    assert (ran.status, standings(ran)) == (3, ["passed", "passed", "waived", "missing"])
    assert project("matrix", "--json").verdicts == {("bad", "a"): "FAIL", ("good", "b"): "PASS"}

    again = signoff(project, policy, "--run")
    assert (again.status, project("matrix", "--json").json["run"]) == (1, 2)
    assert "nothing was run" in again.stderr


def test_run_returns_to_the_host_on_which_a_verifier_broke(project):
    flag = project.folder / "mended"
    project.script("checks/shaky.sh", f"test -e {shlex.quote(str(flag))} || exit 1\n{PASSES}")
    project("run", "checks", "--on", "b", "--subject", "rc1")
    flag.touch()
    project("run", "checks", "--on", "a", "--subject", "rc1")
    (requirement,) = signoff(project, require("checks"), "--json").json["requirements"]
    assert requirement["standing"] == "in-doubt"
    assert requirement["command"] == "verifleet run checks/shaky.sh --on b --subject rc1"
    assert signoff(project, require("checks"), "--run").status == 0
    assert project("matrix", "--json").verdicts == {("shaky", "b"): "PASS"}


def test_a_tied_subject_is_accepted_only_on_the_kernel_that_it_names(project):
    release = project("probe", "--on", "a", "--json").json["hosts"][0]["facts"]["kernel.release"]
    policy = require("good", "a, kernel.release={subject}")
    tied = signoff(project, policy, "--run", subject=release)
    assert (tied.status, "tied to kernel.release:" in tied.stdout) == (0, True)
    project("run", "good", "--subject", f"{release}, kernel.version>1")
    assert signoff(project, policy, subject=f"{release}, kernel.version>1").status == 3


def test_verify_needs_only_the_bundle_and_exits_as_signoff_did(project, tmp_path):
    elsewhere = Project(tmp_path / "elsewhere")
    elsewhere.write("verifleet.toml", "not TOML")
    for policy, more, status in (("good", [], 3), ("good", ["--run"], 0), ("bad", ["--run"], 1)):
        signed = signoff(
            project, require(policy, "a"), *more, "--json", "--bundle", elsewhere.folder / "b.json"
        )
        verified = elsewhere("verify", "b.json", "--json")
        assert (signed.status, verified.status, verified.json["sound"]) == (status, status, True)
        assert signed.json.items() <= verified.json.items()
    assert "consistency, not origin" in elsewhere("verify", "b.json").stdout.replace("\n", " ")
    assert sorted(path.name for path in elsewhere.folder.iterdir()) == ["b.json", "verifleet.toml"]


def test_with_signers_only_the_signed_and_unaltered_bundle_passes(project):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", project.folder / "key"], check=True)
    project.write("signers", "release@example.org " + (project.folder / "key.pub").read_text())
    signoff(project, require("good", "a"), "--run", "--bundle", "signed.json", "--sign", "key")
    signoff(project, require("good", "a"), "--bundle", "unsigned.json")
    document = json.loads((project.folder / "signed.json").read_text())
    project.write("altered.json", json.dumps({**document, "subject": "rc2"}))

    signed = project("verify", "signed.json", "--signers", "signers", "--json")
    assert (signed.status, signed.json["signer"]) == (0, "release@example.org")
    unsigned = project("verify", "unsigned.json", "--signers", "signers")
    assert (unsigned.status, unsigned.stdout) == (
        1,
        "BAD BUNDLE  unsigned.json proves nothing: it is not signed.\n",
    )
    altered = project("verify", "altered.json", "--signers", "signers", "--json")
    assert (altered.status, altered.json["decision"], altered.json["sound"]) == (1, "NOT_PROVEN", False)
    assert "Cannot read absent.json" in project("verify", "absent.json").refusal


@pytest.mark.parametrize(
    ("pattern", "more", "says"),
    [
        ("goood", [], "Did you mean 'good'"),
        ("nothing.*", [], "policy.toml: No verifier"),
        ("good/case", [], "not a suite"),
        ("good", ["--subject", " "], "--subject is empty"),
        ("good", ["--sign", "good.sh"], "Add --bundle"),
        ("good", ["--bundle", "kept.json", "--sign", "good.sh"], "Cannot sign with good.sh"),
        ("good", ["--bundle", "policy.toml"], "would replace"),
    ],
)
def test_mistakes_are_refused_and_lose_nothing(project, pattern, more, says):
    project.write("kept.json", "earlier")
    assert says in signoff(project, require(["good", pattern]), *more).refusal
    assert (project.folder / "kept.json").read_text() == "earlier"
