from verifleet_agent.kit import SLACK, Trial, verifier
from verifleet_agent.verifiers.memory._peaks import PeakDescriptor, spike


@verifier(
    claim="Writing to memory.peak resets it for that descriptor alone; others, old or new, keep the peak",
    needs=["memory.hierarchy=v2", "has.memory.peak", "has.memory.peak.reset"],
    control="reset the other descriptor instead",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.peak",
)
def verify(trial: Trial) -> None:
    written, other = PeakDescriptor(trial.scratch), PeakDescriptor(trial.scratch)
    load = spike(trial, trial.scratch, "memory.current")

    (other if trial.control else written).reset()

    trial.expect_range("reset_descriptor", written.read(), "bytes", most=SLACK)
    trial.expect_range("other_descriptor", other.read(), "bytes", least=load)
    trial.expect_range("fresh_descriptor", PeakDescriptor(trial.scratch).read(), "bytes", least=load)
