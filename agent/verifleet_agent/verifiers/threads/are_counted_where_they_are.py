from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="In a threaded subtree, pids.current and cpu.stat count only the threads of a cgroup and its "
    "descendants",
    needs=["has.cgroup.type", "pids.hierarchy=v2"],
    control="leave the threads together",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    root, busy, idle = pool(trial.scratch.enable("pids"), "busy", "idle")
    worker = trial.spawn(root.enable("pids"))
    threads = [worker.call(loads.start_thread) for _ in range(2)]
    busy.add(worker.pid)
    for thread in () if trial.control else threads:
        idle.write("cgroup.threads", thread)

    worker.call(loads.burn, 0.05)

    for name, cgroup, due in (("root", root, 3), ("busy", busy, 1), ("idle", idle, 2)):
        trial.expect_equal(f"{name}_tasks", cgroup.number("pids.current"), due, "tasks")
    trial.expect_range("busy_time", busy.number("cpu.stat", "usage_usec"), "us", least=25_000)
    trial.expect_range(
        "idle_time",
        idle.number("cpu.stat", "usage_usec"),
        "us",
        most=busy.number("cpu.stat", "usage_usec") // 2,
    )
