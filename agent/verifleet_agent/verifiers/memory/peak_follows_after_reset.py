from verifleet_agent.kit import DRIFT, PORTION, Trial, charge_anonymous, loads, verifier
from verifleet_agent.verifiers.memory._peaks import PeakDescriptor


@verifier(
    claim="After a reset memory.peak starts from the current usage, and records a later peak that is lower "
    "than the old one",
    needs=["memory.hierarchy=v2", "has.memory.peak", "has.memory.peak.reset"],
    control="do not reset",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    peak, load = PeakDescriptor(trial.scratch), trial.load(3 * PORTION)
    charge_anonymous(trial, trial.scratch, PORTION // 2)
    worker = charge_anonymous(trial, trial.scratch, 2 * PORTION)
    worker.call(loads.release)
    if not trial.control:
        peak.reset()
    usage = trial.record("usage", trial.scratch.usage, "bytes")
    trial.expect_range("after_reset", peak.read(), "bytes", least=usage - DRIFT, most=usage + DRIFT)

    worker.call(loads.touch_small_pages, load // 3)
    worker.call(loads.release)

    trial.expect_range(
        "later", peak.read(), "bytes", least=usage + PORTION - DRIFT, most=usage + PORTION + DRIFT
    )
