from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="On v1, writing 0 to cpuacct.usage resets that cgroup alone, and any other number gives EINVAL",
    needs=["cpu.hierarchy=v1", "has.cpuacct.usage"],
    control="reset the parent",
    source="Documentation/admin-guide/cgroup-v1/cpuacct.rst; cpuusage_write()",
)
def verify(trial: Trial) -> None:
    parent, leaf = trial.scratch.tree("parent", "parent/leaf")
    worker = trial.spawn(leaf)
    worker.call(loads.burn, 0.02)
    worker.stop()

    trial.expect_equal("write_one", attempt(leaf.write, "cpuacct.usage", 1), "EINVAL")
    (parent if trial.control else leaf).write("cpuacct.usage", 0)

    trial.expect_range("leaf", leaf.number("cpuacct.usage"), "ns", most=10_000_000)
    trial.expect_range("parent", parent.number("cpuacct.usage"), "ns", least=15_000_000)
