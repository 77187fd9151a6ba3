import time

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.pressure._stalls import contend_briefly


@verifier(
    claim="A stall counts in microseconds in its cgroup and each ancestor, for that resource alone, and not "
    "in a sibling",
    needs=["has.cpu.pressure"],
    control="stall in the sibling",
    source="Documentation/accounting/psi.rst",
)
def verify(trial: Trial) -> None:
    top, parent, leaf, sibling = trial.scratch.tree("top", "top/parent", "top/parent/leaf", "sibling")
    began = time.monotonic()

    contend_briefly(trial, sibling if trial.control else leaf)

    for name, cgroup in (("leaf", leaf), ("parent", parent), ("top", top)):
        stalled = cgroup.stalled("cpu")
        trial.expect_range(name, stalled, "us", least=60_000, most=round((time.monotonic() - began) * 1.1e6))
    trial.expect_equal("sibling", sibling.stalled("cpu"), 0, "us")
    trial.expect_range("memory", leaf.stalled("memory"), "us", most=leaf.stalled("cpu") // 2)
