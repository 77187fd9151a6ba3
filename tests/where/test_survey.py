import pytest

from tests.support.past import Past, facts, verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.result import Failure, Result
from verifleet.store import throwaway
from verifleet.where import survey
from verifleet.where.ranking import Question, rank
from verifleet_agent.contract.faults import Fault
from verifleet_agent.contract.verdicts import Verdict

WARNED = Result(Verdict.FAIL, "it warned", failures=(Failure("WARNING: at mm/swap.c", Fault.WARNING),))


@pytest.mark.parametrize(("case", "standing"), [("ran", "proven"), ("skipped", "no"), ("absent", "no")])
def test_a_kernel_fault_under_a_suite_proves_only_the_cases_that_were_measured(case, standing):
    with throwaway() as store:
        Past(store).run({"h": {"t": WARNED, "t/ran": WARNED, "t/skipped": "BLOCKED"}})
        known = survey.recall(store, [Target(Host("h", "local"))])
        (candidate,) = survey.ranking(store, verifier("t"), case, known, ()).candidates
    assert candidate.standing == standing


@pytest.mark.parametrize(
    ("on", "standings"),
    [
        (["program.fio"], {"asked": "ready", "not-asked": "unknown"}),
        (["!program.fio"], {"not-asked": "unknown"}),
        (["program.fio, cgroup.mode=v2"], {"asked": "ready"}),
        (["program.fio", "cgroup.mode=v1"], {"asked": "ready", "not-asked": "ready"}),
    ],
)
def test_a_host_that_is_chosen_by_a_fact_that_no_stored_probe_has_is_unknown(on, standings):
    seen = {"asked": facts(program__fio=True), "not-asked": facts(cgroup__mode="v1")}
    with throwaway() as store:
        Past(store).run({host: {"v": "PASS"} for host in seen}, seen=seen)
        known = survey.recall(store, [Target(Host(host, "local"), tuple(on)) for host in seen])
    assert {each.host: each.standing for each in rank(Question("", ()), known).candidates} == standings
