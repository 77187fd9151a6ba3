from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpuset._partitions import expect_to_follow_hotplug


@verifier(
    claim="A partition with a process turns invalid when its last CPU goes offline, and valid when it "
    "returns; poll() hears both",
    needs=["cpuset.hierarchy=v2", "cpu.count>=2", "disposable", "root", "!container", "kernel.version>=6.1"],
    control="leave the CPU online",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus.partition",
)
def verify(trial: Trial) -> None:
    expect_to_follow_hotplug(trial, "root")
