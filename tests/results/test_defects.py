"""A known kernel defect is marked wherever its cell is shown, and one line waives them all."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.evidence import DIGEST, NOW, History
from tests.support.past import facts, verifier
from tests.support.records import matrix_of
from verifleet.catalogue import lookup
from verifleet.changes.diff import compare
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.policy.file import parse_policy
from verifleet.protocols import kernel_health
from verifleet.results import defects
from verifleet.results.observation import Observation
from verifleet.results.records import Output, RunKind
from verifleet.results.result import Failure, Judgement, Result
from verifleet.signoff import bundle
from verifleet.signoff.basis import Basis, Wanted
from verifleet.signoff.decision import decide
from verifleet.store import open_store
from verifleet.store.settling import Answer
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.messages import KernelReport
from verifleet_agent.contract.verdicts import Verdict

IDLE, SYMPTOM = "cpu.idle-shows-weight-zero", "weight_while_idle is 1, not 0"
SUMMARY = "cpu.weight of an idle cgroup reads 1"
CLONE, KILLED = "core.clone-survives-earlier-kill", "child_into_killed is killed, not survived"
EARLY = "frozen_while_in_the_kernel is True, not False"
ACCEPT = 'waive_known_defects = { owner = "kernel team", expires = 2999-01-01 }\n'


def failing(*texts):
    return Result(Verdict.FAIL, "; ".join(texts), failures=tuple(map(Failure, texts)))


def decision(name, texts, version="6.12.9", line=ACCEPT):
    return decided(name, failing(*texts), version, line)


def decided(name, result, version="6.12.9", line=ACCEPT):
    history = History().add("FAIL", "plain", name, failures=result.failures, facts=facts(version))
    policy = parse_policy(f'{line}[[require]]\nverifiers = ["{name}"]', (), "rc1", "policy.toml")
    return decide(Basis(policy, {name: (Wanted(name, DIGEST),)}, tuple(history.attempts), NOW))


def test_a_known_defect_that_turns_into_another_failure_has_regressed():
    def seen(*texts):
        [cell] = matrix_of((IDLE, "h", failing(*texts))).cells
        return {(IDLE, "h"): Observation(cell.shown, matrix_of().run)}

    assert [change.kind for change in compare(seen(SYMPTOM), seen(SYMPTOM, "it hung"))] == ["regressed"]
    assert compare(seen("it hung"), seen(SYMPTOM)) == ()


def test_a_repeat_does_not_hide_a_warning_that_the_kernel_gives_once():
    warned = Result(Verdict.FAIL, "it warned", failures=(Failure("WARNING: once", Fault.WARNING),))
    [cell] = matrix_of(("v", "h", warned), ("v", "h", failing("it is 1"))).cells
    assert (cell.result, [failure.text for failure in cell.other_failures]) == (warned, ["it is 1"])


def test_each_defect_has_a_built_in_verifier_and_an_entry_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/kernel-defects.md").read_text()
    names = {defect.verifier for defect in defects.known()}
    assert names <= set(lookup.names(Config()))
    assert names == set(re.findall(r"(?m)^\| `([\w.-]+)` \|", page))


@pytest.mark.parametrize(
    ("results", "is_known"),
    [
        ([failing(SYMPTOM)], True),
        ([failing(SYMPTOM), "PASS"], True),
        (["PASS"], False),
        ([failing("weight_while_idle is 100, not 0")], False),
        ([failing(SYMPTOM, "something else")], False),
        ([failing(SYMPTOM), failing("something else")], False),
        ([replace(failing(SYMPTOM), failures=(Failure(SYMPTOM, fault=True),))], False),
    ],
)
def test_a_cell_is_marked_only_if_the_defect_accounts_for_all_that_failed(results, is_known):
    [cell] = matrix_of(*((IDLE, "h", result) for result in results)).cells
    assert bool(cell.known_defect) == is_known


@pytest.mark.parametrize(("function", "is_known"), [("partition_xcpus_del", True), ("cpuset_attach", False)])
def test_a_defect_may_come_with_one_warning_of_the_kernels(function, is_known):
    name = "cpuset.partition-recovers-when-narrowed"
    report = KernelReport(
        0, 512, [f"WARNING: CPU: 0 PID: 450 at kernel/cgroup/cpuset.c:1328 {function}+0xa3/0xb0"]
    )
    result = kernel_health.apply(Judgement(failing("narrowed is root invalid, not root")), report).result
    [cell] = matrix_of((name, "h", result)).cells
    assert bool(cell.known_defect) == is_known
    assert decided(name, result).ruling == ("ACCEPTED" if is_known else "REJECTED")


@pytest.mark.parametrize(
    ("name", "texts", "version", "line", "ruling"),
    [
        (IDLE, [SYMPTOM], "6.12.9", ACCEPT, "ACCEPTED"),
        (IDLE, [SYMPTOM], "6.12.9", "", "REJECTED"),
        (IDLE, [SYMPTOM], "6.12.9", ACCEPT.replace("2999", "2020"), "REJECTED"),
        (IDLE, [SYMPTOM, "something else"], "6.12.9", ACCEPT, "REJECTED"),
        ("cpu.idle-yields", [SYMPTOM], "6.12.9", ACCEPT, "REJECTED"),
        (CLONE, [KILLED], "6.12.113", ACCEPT, "ACCEPTED"),
        (CLONE, [KILLED], "6.12.115", ACCEPT, "REJECTED"),
        ("freezer.waits-despite-empty-child", [EARLY], "7.3.8", ACCEPT, "ACCEPTED"),
        ("freezer.waits-despite-empty-child", [EARLY], "7.3.10", ACCEPT, "REJECTED"),
        ("freezer.waits-despite-own-process", [EARLY], "6.12.117", ACCEPT, "ACCEPTED"),
        ("freezer.waits-despite-own-process", [EARLY], "7.3.11", ACCEPT, "REJECTED"),
    ],
)
def test_the_line_waives_a_defect_by_its_symptom_and_on_its_kernels(name, texts, version, line, ruling):
    assert decision(name, texts, version, line).ruling == ruling


@pytest.mark.parametrize(
    ("value", "words"), [("true", "who answers for it"), ('{ owner = "us" }', "expires")]
)
def test_the_line_needs_an_owner_and_a_date(value, words):
    with pytest.raises(UsageError, match=words):
        decision(IDLE, [SYMPTOM], line=f"waive_known_defects = {value}\n")


def test_a_bundle_holds_after_a_release_has_changed_the_list(monkeypatch):
    written = bundle.write(decision(IDLE, [SYMPTOM])).encode()
    monkeypatch.setattr(defects, "known", tuple)
    assert decision(IDLE, [SYMPTOM]).ruling == "REJECTED"
    assert bundle.verify(written).decision.ruling == "ACCEPTED"


@pytest.fixture
def stored(project):
    project.configure()
    (project.folder / ".verifleet").mkdir()
    with open_store(project.database_url) as store:
        delivery, host = store.delivery, Host("here", "local")
        run = delivery.plan(RunKind("run"), None, [(Target(host), [verifier(IDLE)])])
        [share] = delivery.shares(run)
        probe = delivery.record_probe(host, facts(), run=run)
        delivery.settle([Answer(share.pending[0].id, Judgement(failing(SYMPTOM)), Output(b""), probe)])
        delivery.finish(run)
    return project


def test_the_commands_mark_it_and_it_stays_a_fail(stored):
    matrix = stored("matrix", "--json")
    assert matrix.status == 1
    assert [(cell["verdict"], cell["known_defect"]) for cell in matrix.json["cells"]] == [("FAIL", SUMMARY)]
    assert "FAIL (known defect)" in stored("matrix").stdout
    for command in (["list", IDLE], ["show", IDLE, "here"], ["export", "--format", "junit"]):
        assert f"known kernel defect: {SUMMARY}" in stored(*command).stdout, command


def test_a_file_of_waivers_takes_the_line(stored):
    exported = stored("export", "--format", "json", "--waivers", stored.write("waivers.toml", ACCEPT))
    [cell] = json.loads(exported.stdout)["cells"]
    assert (cell["verdict"], cell["waiver"]["owner"]) == ("FAIL", "kernel team")
