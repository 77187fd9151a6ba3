import os

from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="On v1, cpuacct counts a subtree's time: in nanoseconds, for each CPU, and in ticks of user and "
    "system time",
    needs=["cpu.hierarchy=v1", "has.cpuacct.usage"],
    control="burn the time in a sibling",
    source="Documentation/admin-guide/cgroup-v1/cpuacct.rst",
)
def verify(trial: Trial) -> None:
    parent, leaf, sibling = trial.scratch.tree("parent", "parent/leaf", "sibling")
    worker = trial.spawn(sibling if trial.control else leaf)
    worker.call(loads.burn, 0.2)
    most = round(worker.cpu_seconds * 1.02e9)

    for name, cgroup in (("leaf", leaf), ("parent", parent)):
        trial.expect_range(name, cgroup.number("cpuacct.usage"), "ns", least=190_000_000, most=most)
        by_cpu = sum(map(int, cgroup.read("cpuacct.usage_percpu").split()))
        trial.expect_range(f"{name}_by_cpu", by_cpu, "ns", least=190_000_000, most=most)
        ticks = cgroup.number("cpuacct.stat", "user") + cgroup.number("cpuacct.stat", "system")
        trial.expect_range(
            f"{name}_in_ticks",
            ticks * 10**9 // os.sysconf("SC_CLK_TCK"),
            "ns",
            least=40_000_000,
            most=2 * most,
        )
