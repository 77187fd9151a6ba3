"""`SUITE/CASE` in `run`, `where` and `coverage`."""

import pytest

SUITE = """echo 1..4; echo ok 1 good; echo not ok 2 bad
[ "$KIND" = big ] && echo 'ok 3 swap[1]' || echo 'ok 3 swap[1] # SKIP no swap here'
echo "ok 4 only-$KIND"; exit 1"""


@pytest.fixture
def fleet(project):
    hosts = {kind: {"transport": "local", "via": ["env", f"KIND={kind}"]} for kind in ("small", "big")}
    script = project.script("t.sh", SUITE, protocol="ktap")
    return project.configure(hosts, verifiers={"t": {"path": script}, "plain": {"command": ["true"]}})


def run(project, *arguments):
    ran = project("run", *arguments, "--json")
    return ran.status, {(c["verifier"], c["host"]): c["verdict"] for c in ran.json["cells"]}


def standings(document):
    return {host["host"]: (host["standing"], host["reason"]) for host in document["hosts"]}


def test_a_run_is_judged_by_the_chosen_cases_and_stored_whole(fleet):
    assert run(fleet, "t/swap[1]", "--subject", "a") == (
        0,
        {("t/swap[1]", "small"): "BLOCKED", ("t/swap[1]", "big"): "PASS"},
    )
    assert fleet("matrix").status == 1
    fleet.write("policy.toml", '[[require]]\nverifiers = ["t"]\n')
    assert fleet("signoff", "policy.toml", "--subject", "a").status == 1
    assert "1 other case failed" in fleet("run", "t.sh/good").stderr
    assert [run(fleet, *each)[0] for each in (["t/*d"], ["t/good", "t"], ["t/swap[1]", "--on", "small"])] == [
        1,
        1,
        3,
    ]


def test_a_case_that_is_not_reported_is_not_green(fleet):
    assert run(fleet, "t/good", "t/godo", "--on", "big") == (
        3,
        {("t/good", "big"): "PASS", ("t/godo", "big"): "BLOCKED"},
    )
    assert "reported no case godo" in fleet("run", "t/godo").stdout
    assert "plain is not a suite" in fleet("run", "plain/good").refusal


def test_a_case_that_passed_before_its_suite_broke_is_not_green(project):
    project.configure().script("t.sh", "echo 1..2; echo ok 1 good; kill -SEGV $$", protocol="ktap")
    assert run(project, "t.sh/good") == (3, {("t", "here"): "ERROR", ("t/good", "here"): "PASS"})
    assert standings(project("where", "t.sh/good", "--json").json)["here"][0] == "ready"


def test_a_broken_promise_still_counts(project):
    project.configure({"here": {"transport": "local", "promises": "kernel.arch == none"}})
    project.script("t.sh", "echo 1..1; echo ok 1 good", protocol="ktap")
    assert run(project, "t.sh/good")[0] == 3


def test_where_goes_on_until_a_host_measures_the_case(fleet):
    ran = fleet("where", "t/swap[1]", "--run", "--json")
    assert (ran.status, [cell["verdict"] for cell in ran.json["cells"]]) == (0, ["BLOCKED", "PASS"])
    assert standings(ran.json) == {"big": ("proven", None), "small": ("no", "no swap here")}
    assert fleet("where", "t/only-small", "--cached", "--names").stdout == "small\n"
    assert fleet("where", "t/nothing", "--cached").status == 3
    assert "FAIL on" in fleet("where", "t/*d", "--run").stdout


def test_coverage_takes_each_case_apart(fleet):
    assert fleet("coverage", "t/good").status == 3
    fleet("run", "t", "--on", "small")
    assert [fleet("coverage", each).status for each in ("t", "t/good", "t/*")] == [0, 0, 3]
    assert "t/swap[1]" in fleet("coverage", "t/*").stdout
    fleet("run", "t", "--on", "big")
    assert fleet("coverage", "t/*").status == 0
