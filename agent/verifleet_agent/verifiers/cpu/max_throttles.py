from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import PERIOD, QUOTA, expect_throttled


@verifier(
    claim="A cpu.max of 20% holds a spinning process under 30% of a CPU, and cpu.stat counts the throttling",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="set no quota",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("cpu.max", f"{'max' if trial.control else QUOTA} {PERIOD}")
    expect_throttled(trial, trial.scratch)
