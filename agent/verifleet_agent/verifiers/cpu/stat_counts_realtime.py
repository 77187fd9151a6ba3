import os

from verifleet_agent.kit import Blocked, Trial, attempt, loads, verifier


@verifier(
    claim="cpu.stat counts the time of a member that has a real-time policy",
    needs=["has.cpu.stat", "root"],
    control="burn the time in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    leaf, sibling = trial.scratch.tree("leaf", "sibling")
    worker = trial.spawn(sibling if trial.control else leaf)
    worker.call(os.getpid)
    if (answer := attempt(os.sched_setscheduler, worker.pid, os.SCHED_FIFO, os.sched_param(1))) != "ok":
        raise Blocked(
            f"a real-time policy is refused ({answer})",
            "Log in as root outside a container, on a kernel without CONFIG_RT_GROUP_SCHED",
        )
    clock, counted = worker.cpu_seconds, leaf.number("cpu.stat", "usage_usec")

    worker.call(loads.burn, 0.1)

    burned = trial.record("burned", round((worker.cpu_seconds - clock) * 1e6), "us")
    worker.stop()  # its last time is counted once it has left the CPU
    counted = leaf.number("cpu.stat", "usage_usec") - counted
    trial.expect_range("counted", counted, "us", least=burned * 9 // 10)
