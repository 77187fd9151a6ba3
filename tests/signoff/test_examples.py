import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.project import FAILS, PASSES

EXAMPLES = Path(__file__).parents[2] / "examples"
DEFECT = "memory.peak-reset-keeps-others"


@pytest.mark.lab
def test_the_release_policy_on_real_guests(project):
    policy = (EXAMPLES / "release.toml").read_text()
    project.write("verifleet.toml", (EXAMPLES / "release-hosts.toml").read_text())
    project.write("strict.toml", policy)
    uncommented = re.sub(r"(?m)^# (\[\[waive\]\]|\w+ = )", r"\1", policy)
    project.write("waived.toml", re.sub("expires = .*", "expires = 2999-01-01", uncommented))

    def signoff(name, *more):
        ran = project("signoff", name, "--subject", "rc1", "--json", *more)
        unmet = (r for r in ran.json["requirements"] if r["standing"] != "passed")
        return ran.status, {(r["verifier"], r["on"].split(", ")[1]): r["standing"] for r in unmet}

    verdicts = project("run", "memory.peak-*", "--on", "plain", "--subject", "rc1", "--json").verdicts
    status, unmet = signoff("waived.toml")
    assert status == 3
    assert {key for key in unmet if unmet[key] == "missing"} == {
        (name, "swap.bytes>0") for name, _ in verdicts
    }

    status, waived = signoff("waived.toml", "--run", "--bundle", "evidence.json")
    supplied = project("matrix", "--json").verdicts
    assert set(supplied) == {(name, "swap") for name, _ in verdicts}
    # The series may get the fix, so the decisions are held to what the kernel did today.
    verdicts |= supplied
    entries = {"plain": "swap.bytes=0", "swap": "swap.bytes>0"}
    failed = [(DEFECT, entry) for host, entry in entries.items() if verdicts[DEFECT, host] == "FAIL"]
    assert (status, waived) == (0, dict.fromkeys(failed, "waived"))
    assert project("verify", "evidence.json").status == 0
    assert signoff("strict.toml") == (1 if failed else 0, dict.fromkeys(failed, "failed"))


@pytest.mark.lab
@pytest.mark.long
def test_the_old_runtime_is_rejected_and_the_new_accepted(project):
    """The script itself checks each command's exit status."""
    env = {**project.env, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    ran = subprocess.run(
        [EXAMPLES / "runtime/release", project.folder], env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "REJECTED  9 requirements: 3 failed, 6 passed" in ran.stdout
    assert "ACCEPTED  9 requirements: 9 passed" in ran.stdout


@pytest.mark.parametrize(("body", "statuses"), [(PASSES, [0, 0]), (FAILS, [1, 1])], ids=["passes", "fails"])
def test_the_ci_jobs_commands_gate_on_the_decision(project, body, statuses):
    project.write("release.toml", f'[[require]]\nverifiers = ["{project.script("check.sh", body)}"]')
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", project.folder / "key"], check=True)
    project.write("build.tar", "the build")
    project.write("allowed_signers", "ci " + (project.folder / "key.pub").read_text())
    env = {
        **project.env,
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "SUBJECT": "v1",
        "SIGNOFF_KEY": (project.folder / "key").read_text().strip(),
    }
    steps = re.findall(r"run: \|\n((?: {10}.*\n)+)", (EXAMPLES / "release-ci.yml").read_text())
    ran = [
        subprocess.run(
            ["bash", "-ec", textwrap.dedent(step)], cwd=project.folder, env=env, capture_output=True
        )
        for step in steps
    ]
    assert [step.returncode for step in ran] == statuses
    assert b"signed by ci" in ran[-1].stdout
