from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._protection import contest, expect_spared


@verifier(
    claim="Without memory_recursiveprot, a parent's memory.min does not protect a child that sets none",
    needs=["memory.hierarchy=v2", "has.memory.min", "disposable", "root", "!container"],
    control="mount with the option",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting",
)
def verify(trial: Trial) -> None:
    trial.host.mount_option("memory_recursiveprot", trial.control)
    lost = contest(trial, "memory.min", {"parent": "max", "rival": "max"})
    expect_spared(trial, lost, "rival")
