"""No waiver, repeat or late answer hides a failure, in `diff`, `nightly` or `signoff`."""

import json

import pytest

from tests.support.project import PASSES

WAIVER = '[[waive]]\nverifier = "v"\nsymptom = "known"\nreason = "r"\nowner = "o"\nexpires = 2999-01-01\n'
CRASH = "kill -9 $$"


def fails(reason):
    return f"echo '{json.dumps({'verdict': 'FAIL', 'reason': reason})}'; exit 1"


def announces(reason):
    return f"echo '{json.dumps({'verifleet.failure': reason})}'"


@pytest.fixture
def behave(project):
    """Sets what the verifier does next, without changing its digest."""
    project.write("waivers.toml", WAIVER)
    verifier = {"command": ["sh", str(project.folder / "mode.sh")]}
    nightly = {"verifiers": ["v"], "waivers": "waivers.toml", "exports": ["markdown"]}
    project.configure(verifiers={"v": verifier}, nightly=nightly)
    return lambda body: project.write("mode.sh", body)


def changes(ran):
    return ran.status, [(change["kind"], bool(change["waiver"])) for change in ran.json["changes"]]


def test_between_subjects_an_unwaived_failure_of_an_earlier_run_stands(project, behave):
    for subject, body in (("old", PASSES), ("new", fails("data was lost")), ("new", fails("known"))):
        behave(body)
        project("run", "v", "--subject", subject)
    assert changes(project("diff", "--subjects", "old", "new", "--json")) == (1, [("regressed", False)])
    assert changes(project("diff", 1, 3, "--json")) == (0, [("regressed", True)])


def test_a_waived_failure_before_a_crash_is_no_better_than_the_crash(project, behave):
    for body in (PASSES, fails("known"), f"{announces('known')}; {CRASH}"):
        behave(body)
        project("run", "v")
    assert changes(project("diff", 1, 3, "--json")) == (1, [("regressed", False)])
    assert changes(project("diff", 2, 3, "--json")) == (1, [("lost", False)])


def test_a_waived_failure_that_becomes_another_is_news_once(project, behave):
    nights = []
    for reason in ("known", "known again", "data was lost", "more data was lost"):
        behave(fails(reason))
        nights.append(project("nightly", "--json"))
    assert list(map(changes, nights[1:])) == [(0, []), (1, [("regressed", False)]), (1, [])]
    assert len(nights[2].json["new_failures"]) == 1


def test_the_repeats_of_a_night_do_not_hide_its_first_failure(project, behave):
    behave(f"if mkdir '{project.folder}/once'; then {fails('data was lost')}; fi; {fails('known')}")
    ran = project("nightly")
    assert (ran.status, "v on here: data was lost" in ran.stdout) == (1, True)
    [cell] = project("matrix", "--json").json["cells"]
    assert [failure["text"] for failure in cell["failures_of_other_attempts"]] == ["data was lost"]
    for form in ("markdown", "ktap", "junit"):
        assert "another attempt failed: data was lost" in project("export", "--format", form).stdout


def test_a_waived_case_does_not_let_a_suite_that_crashed_through(project):
    project.script("v.sh", "echo 1..1; echo 'not ok 1 a # known'; exit 139", protocol="ktap")
    policy = project.write("policy.toml", f'[[require]]\nverifiers = "v.sh"\n{WAIVER}')
    assert project("signoff", policy, "--subject", "rc1", "--run", "--json").json["decision"] == "NOT_PROVEN"


def test_a_fail_that_resume_collects_for_a_night_is_the_next_nights_news(project, behave):
    reachable = (project.folder / "verifleet.toml").read_text()
    behave(PASSES)
    project("nightly")
    behave(fails("data was lost"))
    project.write("verifleet.toml", reachable.replace('"local"', '"local", via = ["false"]'))
    assert changes(project("nightly", "--json")) == (1, [("lost", False)])
    project.write("verifleet.toml", reachable)
    assert project("resume").status == 1
    assert changes(project("nightly", "--json")) == (1, [("regressed", False)])


def test_a_failure_that_is_too_long_to_quote_does_not_waive_the_crash_after_it(project, behave):
    for body in (PASSES, f"{announces('known ' + 'x' * 1500)}; {announces('known ' + 'y' * 1500)}; {CRASH}"):
        behave(body)
        project("run", "v")
    assert changes(project("diff", 1, 2, "--json")) == (1, [("regressed", False)])


def test_a_waived_crash_does_not_hide_that_a_waived_failure_became_another(project, behave):
    project.write("waivers.toml", WAIVER + WAIVER.replace("known", "SIGKILL"))
    for body in (fails("known"), *(f"{announces(it)}; {CRASH}" for it in ("known", "data was lost"))):
        behave(body)
        project("run", "v")
    assert changes(project("diff", 1, 2, "--json")) == (0, [("lost", True)])
    assert changes(project("diff", 1, 3, "--json")) == (1, [("lost", False)])
