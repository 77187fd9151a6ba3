import pytest

from tests.support.outcomes import judge
from verifleet_agent.messages import KernelReport

WARNED, OUT_OF_TREE = 1 << 9, 1 << 12


@pytest.mark.parametrize(
    ("report", "verdict", "note"),
    [
        (KernelReport(0, 0, []), "PASS", "kernel taint 0; kernel log clean"),
        (KernelReport(None, None, None), "PASS", "kernel taint not checked; kernel log not checked"),
        (KernelReport(WARNED, WARNED, []), "PASS", "kernel taint 512 (W); kernel log clean"),
        (KernelReport(0, OUT_OF_TREE, []), "PASS", "kernel taint 4096 (O), newly O; kernel log clean"),
        (KernelReport(0, WARNED, None), "FAIL", "kernel taint 512 (W), newly W; kernel log not checked"),
        (KernelReport(WARNED, WARNED, ["BUG: bad page"]), "FAIL", "kernel log: BUG: bad page"),
    ],
)
def test_only_a_new_fault_turns_a_pass_into_fail(report, verdict, note):
    result = judge("exit", kernel=report).result
    assert (result.verdict, result.notes[-1]) == (verdict, note)


def test_a_warning_does_not_make_a_measurement_of_a_skip():
    result = judge("automake", status=77, kernel=KernelReport(0, WARNED, ["WARNING: x"])).result
    assert (result.verdict, result.notes[-1]) == ("BLOCKED", "kernel log: WARNING: x")
