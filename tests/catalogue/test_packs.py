"""`verifier_paths` and installed packs."""

import os
import subprocess
import sys

import pytest

from tests.support.project import PASSES

ON_KIT = """from verifleet_agent.kit import verifier
from {helper} import LIMIT

@verifier(claim="The limit is 5", source="here", control="none", scratch=False)
def check(trial):
    trial.expect(LIMIT == 5, "the limit is not 5")
"""
PLAIN = 'import _limits, json\nprint(json.dumps({"verdict": "PASS", "readings": {"limit": _limits.LIMIT}}))\n'


def listed(project, *patterns):
    return {each["name"]: each["digest"] for each in project("list", *patterns, "--json").json["verifiers"]}


@pytest.fixture
def team(project):
    project.write("checks/_limits.py", "LIMIT = 5\n")
    project.write("checks/kit.py", ON_KIT.format(helper="_limits"))
    project.write("checks/plain.py", PLAIN)
    project.write("checks/net/shared/__init__.py", "from shared.values import LIMIT\n")
    project.write("checks/net/shared/values.py", "LIMIT = 5\n")
    project.write("checks/net/kit.py", ON_KIT.format(helper="shared"))
    project.write("checks/sh/_lib.sh", "answer() { echo 1..1; echo ok 1 a; }\r\n")
    project.script("checks/sh/t.sh", ". ./_lib.sh; answer", protocol="ktap")
    return project.configure(verifier_paths=["checks"])


def test_verifiers_find_their_helpers_and_are_the_same_by_name_and_by_path(team):
    names = ["kit", "net.kit", "plain", "sh.t"]
    ran = team("run", *names, "--json")
    assert {cell["verifier"]: cell["verdict"] for cell in ran.json["cells"]} == dict.fromkeys(
        [*names, "sh.t/a"], "PASS"
    )
    by_name = listed(team, *names)
    assert listed(team, "checks") == by_name and by_name.items() < listed(team).items()
    assert listed(team, "checks/net/kit.py") == listed(team, "checks/net") == {"net.kit": by_name["net.kit"]}


def test_a_changed_helper_makes_the_evidence_stale_and_bytecode_does_not(team):
    team.write("policy.toml", '[[require]]\nverifiers = ["net.*"]\n')
    assert team("signoff", "policy.toml", "--subject", "a", "--run").status == 0
    team.write("checks/net/shared/__pycache__/values.pyc", "x")
    team.write("checks/_limits.py", "LIMIT = 6\n")
    assert team("signoff", "policy.toml", "--subject", "a").status == 0
    team.write("checks/net/shared/values.py", "LIMIT = 6\n")
    assert team("signoff", "policy.toml", "--subject", "a").status == 3
    assert team("signoff", "policy.toml", "--subject", "a", "--run").status == 1


def test_a_packed_file_carries_the_helpers(team, tmp_path_factory):
    packed = tmp_path_factory.mktemp("elsewhere") / "check.py"
    assert team("pack", "net.kit", "-o", packed).status == 0
    ran = subprocess.run([sys.executable, "-I", packed], env=team.env, capture_output=True, text=True)
    assert ran.returncode == 0 and '"PASS"' in ran.stdout


def test_being_imported_takes_no_verifier_out_of_the_catalogue(team):
    team.write("checks/other.py", "import kit, values\n")
    team.write("checks/values.py", "")
    assert set(listed(team, "checks")) == {"kit", "net.kit", "other", "plain", "sh.t"}


def test_a_name_that_is_also_another_modules_takes_no_verifier_out(team):
    team.write("checks/other.py", "import docker, signal\n")
    team.write("checks/signal.py", PLAIN)
    team.write("checks/docker/__init__.py", "")
    team.script("checks/docker/deep/limits.sh", PASSES)
    team.script("checks/net/shared/_tools/build.sh", PASSES)
    names = {"signal", "docker.deep.limits", "other", "kit", "net.kit", "plain", "sh.t"}
    assert set(listed(team, "checks")) == names


def test_an_installed_pack_is_the_same_as_its_folder_and_a_broken_one_is_refused(team):
    expected = listed(team)
    team.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    team.write("site/acme-1.dist-info/entry_points.txt", "[verifleet.packs]\nacme = acme_checks\n")
    team.env["PYTHONPATH"] = os.pathsep.join([str(team.folder / "site"), *sys.path])
    assert "acme_checks, which is not an installed package" in team("list").refusal
    (team.folder / "site/acme_checks").symlink_to("../checks")
    team.write("checks/__init__.py", "raise SystemExit('a pack is read, and never imported')\n")
    assert listed(team) == expected
    assert listed(team.configure()) == expected


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([], "checks is not a folder"),
        (["_only.py"], "holds no verifier"),
        (["a.py", "a.sh"], "a.py has that name"),
        (["BUILT-IN.py"], "a built-in verifier has that name"),
    ],
)
def test_a_pack_that_would_stand_for_less_than_it_seems_is_refused(project, files, cause):
    built_in = next(iter(listed(project.configure(), "process.*"))).replace(".", "/")
    for name in files:
        project.write(f"checks/{name}".replace("BUILT-IN", built_in), "")
    assert cause in project.configure(verifier_paths="checks")("list").refusal
