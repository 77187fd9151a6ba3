import tomllib
from datetime import UTC, datetime

import pytest

from tests.support.past import facts, verifier
from verifleet.hosts.host import Host
from verifleet.lab.spec import GuestSpec
from verifleet.results.observation import Observation
from verifleet.results.records import Attempt, Probe, Run
from verifleet.results.result import Result
from verifleet.where import coverage
from verifleet.where.ranking import Knowledge, Question, rank
from verifleet_agent.contract.conditions import parse
from verifleet_agent.contract.verdicts import Cause, Verdict

NOW = datetime.now(UTC)
PEAK = Question("peak", parse("memory.hierarchy=v2, has.memory.peak"), scratch=True)
HYBRID = {"cgroup__mode": "hybrid", "memory__hierarchy": "v1", "has__memory__peak": None}
DISABLED = {"memory__hierarchy": None, "memory__cause": "disabled-at-boot", "has__memory__peak": None}


def known(seen, name="h", guest=None, problem=None):
    return Knowledge(Host(name, "local", guest=guest), seen, NOW, problem)


def gave(word, seen, cause=None, run=1, imported=False, promises=(), **more):
    result, probe = (
        Result(Verdict(word), "so it said", cause, **more),
        Probe(run, "h", NOW, seen, (), promises),
    )
    attempt = Attempt(run, run, "v", "h", "", result, NOW, probe, imported=imported)
    return Observation(attempt, Run(run, "run", None, NOW, NOW))


def candidate(question, seen, *past, **more):
    return rank(question, [known(seen, **more)], past).candidates[0]


def asking(needs, **more):
    return Question("q", parse(needs), **more)


@pytest.mark.parametrize(
    ("question", "seen", "standing", "remedy"),
    [
        (PEAK, facts(), "ready", ""),
        (PEAK, facts("5.14.0"), "ready", ""),  # a backport
        (PEAK, facts("5.14.0", has__memory__peak=None), "ready", ""),  # only an attempt can tell
        (PEAK, facts("6.1.0", **HYBRID), "fixable", "unified_cgroup_hierarchy=1"),
        (PEAK, facts("5.10.0", **HYBRID), "no", "Linux 5.19"),
        (PEAK, facts("5.10.0", has__memory__peak=False), "no", "Linux 5.19"),
        (PEAK, facts(**DISABLED), "fixable", "Remove cgroup_disable=memory"),
        (PEAK, facts(**{**DISABLED, "memory__cause": "not-built"}), "no", "CONFIG_MEMCG"),
        (PEAK, facts(scratch=False), "fixable", "scratch = false"),
        (asking("memory.hierarchy=v1"), facts("6.1.0"), "fixable", "unified_cgroup_hierarchy=0"),
        (asking("memory.hierarchy=v1"), facts(), "no", "CONFIG_MEMCG_V1"),
        (asking("has.cpu.pressure"), facts(has__cpu__pressure=False), "fixable", "psi=1"),
        (asking("kernel.version>=6.13"), facts(), "no", "Boot Linux"),
        (asking("cgroup.mode=v2"), facts(**HYBRID), "fixable", "unified_cgroup_hierarchy=1"),
        (asking("swap.bytes=0"), facts(swap__bytes=5), "fixable", "swapoff"),
        (asking("program.jq"), facts(program__jq=False), "fixable", "Install jq"),
        (asking("program.jq"), facts(), "unknown", ""),
    ],
)
def test_facts_give_the_standing_and_the_remedy(question, seen, standing, remedy):
    found = candidate(question, seen)
    assert found.standing == standing
    assert remedy in " ".join(found.remedies) if remedy else not found.remedies


def test_every_unmet_need_is_given_cheapest_first():
    question = asking("memory.hierarchy=v2, swap.bytes>0, root, program.jq")
    found = candidate(question, facts(**HYBRID, root=False, program__jq=False))
    causes = ["missing-program", "no-privilege", "no-swap", "held-by-v1"]
    assert [fix.obstacle.cause for fix in found.fixes] == causes
    assert found.obstacle.cause == "held-by-v1"


def test_hosts_are_ranked_by_standing_and_then_by_cost():
    hosts = [
        known({}, "down", problem=Result(Verdict.UNREACHABLE, "refused")),
        known(facts("5.10.0", has__memory__peak=False), "old"),
        known(facts(**HYBRID), "reboot"),
        known(facts(memory__sources=[]), "delegate"),
        known(facts(), "idle"),
        known(facts(), "h"),
    ]
    ranking = rank(PEAK, hosts, [gave("FAIL", facts())])
    assert [p.host for p in ranking.candidates] == ["h", "idle", "delegate", "reboot", "old", "down"]
    assert ranking.qualifying == ["h", "idle"]


@pytest.mark.parametrize(
    ("now", "standing"),
    [
        (facts(swap__bytes=9, ram__bytes=9), "proven"),
        (facts("6.12.2"), "ready"),
        (facts(root=False), "ready"),
        (facts(**DISABLED), "fixable"),
    ],
)
def test_proof_lasts_while_the_relevant_facts_hold(now, standing):
    assert candidate(PEAK, now, gave("PASS", facts(ram__bytes=1))).standing == standing


def test_neither_an_import_nor_an_error_is_proof():
    assert candidate(PEAK, facts(), gave("PASS", facts(), imported=True)).standing == "ready"
    ranking = rank(PEAK, [known(facts()), known(facts(), "untried")], [gave("ERROR", facts())])
    assert [(p.host, p.standing) for p in ranking.candidates] == [("untried", "ready"), ("h", "ready")]


def test_the_verifiers_own_refusal_holds_until_a_fact_changes():
    past = gave("PASS", facts(ram__bytes=1)), gave("BLOCKED", facts(ram__bytes=1), Cause.REPORTED, run=2)
    refused = candidate(PEAK, facts(ram__bytes=2), *past)
    assert (refused.standing, refused.obstacle.reason) == ("no", "so it said")
    assert candidate(PEAK, facts(swap__bytes=1), past[1]).standing == "ready"


def test_installing_a_missing_interpreter_makes_the_host_ready():
    question = Question.about(verifier("v", command=["/usr/bin/env", "perl"]))
    blocked = gave("BLOCKED", facts(), Cause.MISSING_PROGRAM)
    assert candidate(question, facts(program__perl=False)).remedies == ["Install perl on the host"]
    assert candidate(question, facts(), blocked).standing == "fixable"
    assert candidate(question, facts(program__perl=True), blocked).standing == "ready"


def test_an_unreachable_host_keeps_what_was_last_known():
    found = candidate(PEAK, facts(), gave("PASS", facts()), problem=Result(Verdict.UNREACHABLE, "refused"))
    assert (found.standing, found.last_standing) == ("unknown", "proven")


def test_a_lab_hosts_remedy_keeps_its_other_boot_flags():
    found = candidate(PEAK, facts(**DISABLED), guest=GuestSpec(cmdline='a="b c" cgroup_disable=memory'))
    assert tomllib.loads(found.fixes[0].lab_setting) == {"cmdline": 'a="b c"'}


@pytest.mark.parametrize(
    ("needs", "seen", "standing", "setting"),
    [
        ("cpu.count>2", {"cpu__count": 1}, "fixable", {"cpus": 3}),
        ("io.device", {"io__device": None}, "fixable", {"disks": 1}),
        ("ram.bytes>=3GiB", {"ram__bytes": 1 << 30}, "fixable", {"memory": "4GiB"}),
        ("program.newuidmap", {"program__newuidmap": False}, "fixable", {"packages": ["uidmap"]}),
        ("has.cpu.pressure", {"has__cpu__pressure": False}, "fixable", {"cmdline": "quiet psi=1"}),
        ("kernel.arch=aarch64", {"kernel__arch": "x86_64"}, "no", {"arch": "arm64"}),
        ("cpu.hierarchy=v1", {"systemd__version": "258"}, "no", {}),
    ],
)
def test_a_lab_host_is_told_the_line_that_would_meet_the_need(needs, seen, standing, setting):
    found = candidate(asking(needs), facts(**seen), guest=GuestSpec(cmdline="psi=0 quiet"))
    assert (found.standing, tomllib.loads(found.fixes[0].lab_setting or "")) == (standing, setting)


def test_coverage_prefers_the_change_that_gives_a_claim_its_first_host():
    hosts = [known(facts(), "h"), known(facts("6.1.0", **HYBRID), "hybrid")]
    rankings = [
        *(rank(Question(name, PEAK.needs), hosts, [gave("PASS", facts())]) for name in "abc"),
        rank(Question("swap", parse("has.memory.peak, swap.bytes>0")), hosts),
    ]
    found = coverage.assess(rankings)
    assert [(o.host, o.verifiers) for o in found.opportunities] == [
        ("h", ("swap",)),
        ("hybrid", tuple("abc")),
    ]
    assert [ranking.question.name for ranking in found.measured_by(0)] == ["swap"]
    assert len(found.measured_by(1)) == 3


@pytest.mark.parametrize(
    "past",
    [
        [gave("PASS", facts(), promises=("swap.bytes>0",))],
        [gave("FAIL", facts(), unfinished=Verdict.ERROR)],
        [gave("PASS", facts()), gave("ERROR", facts(), run=2)],
    ],
)
def test_a_measurement_that_is_in_doubt_proves_no_host(past):
    assert candidate(PEAK, facts(), *past).standing == "ready"
    assert candidate(PEAK, facts(), *past, gave("PASS", facts(), run=3)).standing == "proven"


@pytest.mark.parametrize(
    ("needs", "seen", "standing"),
    [
        ("!program.fio", {}, "unknown"),
        ("!program.fio", {"program__fio": False}, "ready"),
        ("!program.fio | cgroup.mode=v1", {}, "unknown"),
        ("program.fio | cgroup.mode=v2", {}, "ready"),
    ],
)
def test_a_fact_that_was_not_probed_meets_no_need(needs, seen, standing):
    assert candidate(asking(needs), facts(**seen)).standing == standing


def test_a_host_that_was_ranked_for_one_question_answers_the_next_by_its_own_needs():
    host = known(facts(scratch=False))
    questions = [asking("cgroup.mode=v2"), asking("swap.bytes>0"), asking("cgroup.mode=v2", scratch=True)]
    standings = [rank(question, [host]).candidates[0].standing for question in questions * 2]
    assert standings == ["ready", "fixable", "fixable"] * 2
