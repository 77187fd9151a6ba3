"""`where` and `coverage` through the real command line."""

import re
import tomllib

import pytest

from tests.support.project import BLOCKS, FAILS, PASSES

PEAK = "memory.peak-survives-child"
DOWN = {"transport": "local", "via": ["false"]}


def local(does="pass"):
    return {"transport": "local", "via": ["env", f"DOES={does}"]}


def lab(kernel, **more):
    return {"transport": "lab", "kernel": kernel, **more}


def obedient(project):
    cases = f"pass) {PASSES};; fail) {FAILS};; block) {BLOCKS};; *) exit 1;;"
    return project.script("v.sh", f"case $DOES in {cases} esac")


def standings(ran):
    return {host["host"]: host["standing"] for host in ran.json["hosts"]}


def tried(ran):
    return [(cell["host"], cell["verdict"]) for cell in ran.json["cells"]]


def test_run_moves_on_until_a_host_measures_and_the_answer_is_remembered(project):
    script = obedient(project)
    project.configure({name: local() for name in "abcd"})
    assert project("where", script, "--names").stdout == "a\nb\nc\nd\n"
    project.configure({"a": DOWN, "b": local("block"), "c": local(), "d": local()})
    ran = project("where", script, "--cached", "--run", "--json")
    assert (ran.status, tried(ran)) == (0, [("a", "UNREACHABLE"), ("b", "BLOCKED"), ("c", "PASS")])
    expected = [("c", "proven"), ("d", "ready"), ("b", "no"), ("a", "unknown")]
    assert list(standings(ran).items()) == expected
    assert list(standings(project("where", script, "--cached", "--json")).items()) == expected
    shown = project("where", script).stdout
    assert re.search(r"proven +c .*\n +PASS .*, in run 3\n +answer +42\n", shown)
    assert re.search(r"last seen .*: ready, ", shown)


@pytest.mark.parametrize(("does", "verdict", "status"), [("fail", "FAIL", 1), ("crash", "ERROR", 3)])
def test_run_does_not_shop_for_a_pass(project, does, verdict, status):
    project.configure({"first": local(does), "second": local()})
    ran = project("where", obedient(project), "--run", "--json")
    assert (ran.status, tried(ran)) == (status, [("first", verdict)])


def test_run_never_uses_a_host_that_fails_the_extra_conditions(project):
    ran = project("where", obedient(project), "--needs", "program.no-such-thing", "--run", "--json")
    assert (ran.status, tried(ran), standings(ran)) == (3, [], {"here": "fixable"})


def test_with_no_qualifying_host_it_exits_3_and_offers_a_lab_host(project):
    ran = project("where", PEAK)
    entry = tomllib.loads(ran.stdout[ran.stdout.index("[hosts.") :])
    assert (ran.status, entry) == (3, {"hosts": {"qualifying": lab("6.12", cgroup="v2")}})
    assert "scratch = false" in ran.stdout


def test_bare_conditions_need_no_verifier(project):
    assert standings(project("where", "--needs", "program.sh", "--cached", "--json")) == {"here": "unknown"}
    assert standings(project("where", "--needs", "program.sh", "--json")) == {"here": "ready"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("", "No verifier is named"), ("--needs rooot", "Did you mean 'root'"), ("checks", "matches a, b")],
)
def test_an_unclear_question_is_refused(project, arguments, message):
    for name in "ab":
        project.script(f"checks/{name}.sh", PASSES)
    assert message in project("where", *arguments.split()).refusal


def test_coverage_names_thin_rows_and_the_best_change(project):
    project.configure({"a": local(), "b": local("block")})
    scripts = [
        obedient(project),
        project.script("both.sh", PASSES),
        project.script("rare.sh", PASSES, needs=["program.rare-one"]),
        *(project.script(f"{name}.sh", PASSES, needs=["program.wanted"]) for name in ("x", "y")),
    ]
    project("run", *scripts)
    ran = project("coverage", *scripts, "--json")
    assert (ran.status, ran.json["unmeasured"], ran.json["one_host"]) == (3, ["rare", "x", "y"], ["v"])
    best = {"host": "a", "remedy": "Install wanted on the host", "verifiers": ["x", "y"]}
    assert ran.json["best_change"] == best
    thin = project("coverage", "v.sh")
    assert (thin.status, "Only one host measures\n  v: proven on a" in thin.stdout) == (0, True)


@pytest.mark.lab
def test_real_guests_are_ranked_and_each_printed_remedy_turns_its_cell_to_pass(project):
    hosts = {
        "good": lab("6.12"),
        "hybrid": lab("6.1", cgroup="hybrid"),
        "disabled": lab("6.12", cmdline="cgroup_disable=memory"),
        "boxed": lab("6.12", container="unprivileged"),
        "old": lab("5.10"),
    }
    ran = project.configure(hosts)("where", PEAK, "--json")
    assert [(host["host"], host["standing"], host["cause"]) for host in ran.json["hosts"]] == [
        ("good", "ready", None),
        ("boxed", "fixable", "read-only"),
        ("hybrid", "fixable", "held-by-v1"),
        ("disabled", "fixable", "disabled-at-boot"),
        ("old", "no", "missing-interface"),
    ]
    measured = project("where", PEAK, "--cached", "--run", "--json")
    assert (tried(measured), standings(measured)["good"]) == ([("good", "PASS")], "proven")

    mended = {
        host["host"]: hosts[host["host"]] | tomllib.loads(re.search(r"in the lab: (.*)\)", host["remedy"])[1])
        for host in ran.json["hosts"]
        if host["standing"] == "fixable"
    }
    verdicts = project.configure(mended)("run", PEAK, "--json").verdicts
    assert verdicts == {(PEAK, name): "PASS" for name in ("boxed", "hybrid", "disabled")}
