import os

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.kit.triggers import fired, require_short_windows, set_trigger
from verifleet_agent.verifiers.pressure._stalls import contend


@verifier(
    claim="A trigger still fires after another on the same file has been closed",
    needs=["has.cpu.pressure", "root"],
    control="stall in a sibling",
    source="Documentation/accounting/psi.rst, Monitoring for pressure thresholds",
)
def verify(trial: Trial) -> None:
    require_short_windows()
    leaf, sibling = trial.scratch.tree("leaf", "sibling")
    leaf.stalled("cpu")
    kept, closed = (set_trigger(leaf, "some 30000 500000") for _ in range(2))
    os.close(closed)
    trial.expect_equal("before", fired(kept, 0.06), False)  # one that was destroyed is ready at once

    contend(trial, sibling if trial.control else leaf)

    trial.expect_equal("fired", trial.soon(lambda: fired(kept)), True)
