"""From traces to findings, with made-up kernels. test_on_kernels.py has real ones."""

import pytest

from verifleet.catalogue import declarations
from verifleet.errors import UsageError
from verifleet.explore import explained, generating, scripts
from verifleet.explore.discrepancies import Discrepancy, Kind, Trace, discrepancies_in, needs
from verifleet.explore.exploration import explore
from verifleet.results.result import Failure, Result
from verifleet.results.status import Status
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Verdict
from verifleet_agent.kit.sequences.values import CONTROLLERS, SETTINGS

EVERYTHING = frozenset({*SETTINGS, *CONTROLLERS})


def trace(*answers, lacks=(), breaches=()):
    return Trace(EVERYTHING - set(lacks), answers, breaches)


def kernel(weight_when_idle):
    def play(steps):
        answers, weight = [], "100"
        for step in steps:
            weight = weight_when_idle() if step == "write . cpu.idle 1" else weight
            answers.append({"read": {". cpu.weight": weight}, "read . cpu.weight": weight}.get(step, "ok"))
        return trace(*answers)

    return play


def explored(old, new, explanations=(), problems=None):
    def play(sequences):
        return [{"old": old(steps), "new": new(steps)} for steps in sequences]

    return explore(play, problems or {}, 1, 500, explanations, lambda words: None)


def test_a_seed_gives_the_same_sequences_and_they_use_every_setting():
    sequences = [generating.sequence(7, number) for number in range(500)]

    assert sequences[:9] == [generating.sequence(7, number) for number in range(9)]
    assert sequences[0] != generating.sequence(8, 0)
    assert {need for steps in sequences for step in steps for need in needs(step)} == EVERYTHING


def test_a_difference_is_shrunk_and_told_once():
    found = explored(kernel(lambda: "0"), kernel(lambda: "1"))

    [finding] = found.findings
    assert (finding.steps, finding.seen) == (
        ("write . cpu.idle 1", "read . cpu.weight"),
        {"old": "0", "new": "1"},
    )
    assert (finding.name, found.status) == ("cpu.weight after write cpu.idle", Status.FAILED)


def test_a_rule_that_is_broken_only_sometimes_leaves_it_not_proven():
    plays = iter([True])

    def play(sequences):
        breaches = [(0, "", "it lives on")] if next(plays, False) else []
        return [{"k": Trace(set(), [], breaches)} for _ in sequences]

    found = explore(play, {}, 1, 1, [], lambda text: None)
    assert (found.findings, len(found.doubts), found.status) == ([], 1, Status.NOT_PROVEN)


def test_what_does_not_repeat_is_no_finding():
    first_time = iter("1")
    found = explored(kernel(lambda: "0"), kernel(lambda: next(first_time, "0")))

    assert (found.findings, len(found.unsteady), found.status) == ([], 1, Status.GOOD)


@pytest.mark.parametrize(("kind", "status"), [("differs", Status.GOOD), ("breaks-a-rule", Status.FAILED)])
def test_an_explanation_covers_only_its_own_kind(tmp_path, kind, status):
    path = tmp_path / "explained.toml"
    path.write_text(f'[[explained]]\nname = "cpu.weight after *"\nkind = "{kind}"\nreason = "known"\n')

    assert explored(kernel(lambda: "0"), kernel(lambda: "1"), explained.read(path)).status is status


@pytest.mark.parametrize("table", ['name = "x"', 'name = "x"\nreason = " "', 'name = "x"\nreasn = "y"'])
def test_an_explanation_needs_its_reason(tmp_path, table):
    (tmp_path / "explained.toml").write_text(f"[[explained]]\n{table}\n")

    with pytest.raises(UsageError, match="reason"):
        explained.read(tmp_path / "explained.toml")


def test_a_host_that_could_not_play_is_never_green():
    same = kernel(lambda: "0")
    warned = Result(Verdict.FAIL, failures=(Failure("WARNING: at kernel/cgroup", Fault.WARNING),))

    statuses = [explored(same, same, problems={"old": r}).status for r in (Result(Verdict.BLOCKED), warned)]

    assert statuses == [Status.NOT_PROVEN, Status.FAILED]


def test_what_follows_from_a_missing_file_is_no_finding():
    traces = {
        "old": trace({}, "ENOENT", {". cpu.weight": "100"}, lacks=["cpu.idle"]),
        "new": trace({". cpu.idle": "0"}, "ok", {". cpu.weight": "1"}),
    }

    assert list(discrepancies_in(("read", "write . cpu.idle 1", "read"), traces)) == []


def test_after_an_answer_differs_only_hosts_that_agreed_are_compared():
    traces = {
        "a": trace("EINVAL", {". pids.max": "max"}),
        "b": trace("ok", {". pids.max": "2"}),
        "c": trace("ok", {". pids.max": "3"}),
    }

    assert [
        (discrepancy.name, list(discrepancy.seen))
        for discrepancy in discrepancies_in(("write . pids.max 2", "read"), traces)
    ] == [
        ("write pids.max: EINVAL or ok", ["a", "b", "c"]),
        ("pids.max after write pids.max", ["b", "c"]),
    ]


def test_a_broken_rule_is_not_told_again_as_a_difference():
    traces = {
        "a": trace("ok", {". pids.peak": "2"}, breaches=[(0, "pids.peak", "too high")]),
        "b": trace("ok", {". pids.peak": "1"}),
    }

    [discrepancy] = discrepancies_in(("move p a", "read"), traces)
    assert (discrepancy.kind, discrepancy.name, discrepancy.seen) == (
        Kind.BREAKS_A_RULE,
        "pids.peak after move",
        {"a": "too high"},
    )


def test_a_hosts_answer_stays_text_in_the_verifier():
    answer = '"); import os  # \\\n{x}'
    discrepancy = Discrepancy(
        Kind.DIFFERS, ("read . cpu.weight",), "cpu.weight", {"a": answer, "b": "1"}, (answer, "1")
    )

    declared = declarations.read(scripts.for_finding(discrepancy).encode(), "finding")

    assert repr(answer) in declared.claim
    assert declared.needs == ["core.hierarchy=v2", "disposable", "cpu.hierarchy=v2", "has.cpu.weight"]


def test_a_host_that_is_not_disposable_is_refused(project):
    assert "here is not disposable" in project("explore").refusal
