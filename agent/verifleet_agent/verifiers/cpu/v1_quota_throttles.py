from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import PERIOD, QUOTA, expect_throttled


@verifier(
    claim="On v1, a cpu.cfs_quota_us of 20% holds a spinning process under 30% of a CPU, and cpu.stat "
    "counts the throttling",
    needs=["cpu.hierarchy=v1", "has.cpu.cfs_quota_us"],
    control="set no quota",
    source="Documentation/scheduler/sched-bwc.rst",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("cpu.cfs_period_us", PERIOD)
    trial.scratch.write("cpu.cfs_quota_us", -1 if trial.control else QUOTA)
    expect_throttled(trial, trial.scratch)
