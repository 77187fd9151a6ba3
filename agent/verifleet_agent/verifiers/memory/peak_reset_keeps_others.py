from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._peaks import PeakDescriptor, spike


@verifier(
    claim="Resetting memory.peak on one descriptor keeps the peak that another has seen since its own reset",
    needs=["memory.hierarchy=v2", "has.memory.peak", "has.memory.peak.reset"],
    control="reset the first descriptor again in place of the second",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak; peak_write() in mm/memcontrol.c",
)
def verify(trial: Trial) -> None:
    first, second = PeakDescriptor(trial.scratch), PeakDescriptor(trial.scratch)
    first.reset()
    load = spike(trial, trial.scratch, "memory.current")
    before = trial.record("first_peak_before", first.read(), "bytes")
    trial.require(before >= load, "the first descriptor did not see the load")

    written = first if trial.control else second
    written.reset()
    trial.require(trial.record("reset_descriptor", written.read(), "bytes") < SLACK, "the reset did nothing")

    after = trial.record("first_peak_after", first.read(), "bytes")
    trial.expect(
        after >= before, f"the reset erased the first descriptor's peak: {before} bytes became {after}"
    )
