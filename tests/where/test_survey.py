import pytest

from tests.support.past import Past, verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.result import Failure, Result
from verifleet.store import throwaway
from verifleet.where import survey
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
