import os

from verifleet_agent.kit import NOBODY, Trial, loads, verifier
from verifleet_agent.kit.triggers import fired, set_trigger
from verifleet_agent.verifiers.pressure._stalls import contend


@verifier(
    claim="A trigger that an ordinary user has set fires when the stall passes its threshold",
    needs=["has.cpu.pressure", "root", "kernel.version>=6.5"],
    control="stall in a sibling",
    source="Documentation/accounting/psi.rst, Monitoring for pressure thresholds",
)
def verify(trial: Trial) -> None:
    watched, sibling = trial.scratch.tree("watched", "sibling")
    watched.stalled("cpu")
    os.chown(f"{watched.path}/cpu.pressure", NOBODY, -1)
    user = trial.spawn()
    user.call(loads.become_nobody)
    trigger = user.call(set_trigger, watched, "some 100000 2000000")
    trial.expect_equal("before", user.call(fired, trigger), False)

    contend(trial, sibling if trial.control else watched)

    # Such a trigger is looked at only when the averages are, every two seconds.
    trial.expect_equal("fired", trial.soon(lambda: user.call(fired, trigger, 0.1), 7), True)
