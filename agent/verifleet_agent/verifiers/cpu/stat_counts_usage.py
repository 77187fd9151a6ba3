import os

from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="Even without the cpu controller, cpu.stat counts a member's CPU time to within 10% of its own "
    "clock",
    needs=["has.cpu.stat"],
    control="burn the time in a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    leaf, sibling = trial.scratch.child("leaf"), trial.scratch.child("sibling")
    trial.require(not leaf.has("cpu.weight"), "the cpu controller is enabled")
    worker = trial.spawn(sibling if trial.control else leaf)
    worker.call(os.getpid)
    clock, counted = worker.cpu_seconds, leaf.number("cpu.stat", "usage_usec")

    worker.call(loads.burn, 0.2)

    burned = trial.record("burned", round((worker.cpu_seconds - clock) * 1e6), "us")
    counted = leaf.number("cpu.stat", "usage_usec") - counted
    trial.expect_range("counted", counted, "us", least=burned * 9 // 10, most=burned * 11 // 10)
