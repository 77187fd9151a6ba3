from verifleet_agent.kit import Blocked, Trial, verifier
from verifleet_agent.kit.triggers import fired, require_short_windows, set_trigger
from verifleet_agent.verifiers.pressure._stalls import contend

THRESHOLD = 400_000


@verifier(
    claim="While one member runs and another waits, a trigger for some fires, and the same one for full "
    "does not",
    needs=["has.cpu.pressure", "root"],
    control="set both for some",
    source="Documentation/accounting/psi.rst, Monitoring for pressure thresholds",
)
def verify(trial: Trial) -> None:
    require_short_windows()
    leaf = trial.scratch
    leaf.stalled("cpu", "full")
    kinds = ("some", "some" if trial.control else "full")
    some, full = (set_trigger(leaf, f"{kind} {THRESHOLD} 1000000") for kind in kinds)

    contend(trial, leaf)

    trial.expect_equal("some", trial.soon(lambda: fired(some)), True)
    has_fired = fired(full, 0.1)
    if has_fired and leaf.stalled("cpu", "full") >= THRESHOLD:
        raise Blocked("other work kept both members off their CPU", "Run it on a quieter host")
    trial.expect_equal("full", has_fired, False)
