from verifleet_agent.kit import LIGHT_LOAD, SLACK, Trial, eventually, loads, verifier


@verifier(
    claim="A process that outgrows memory.high is held back, not killed, and finishes once the threshold is "
    "lifted",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="set memory.max in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf, setting = trial.scratch.forbid_swap(), "memory.max" if trial.control else "memory.high"
    leaf.write(setting, trial.record("threshold", load // 4, "bytes"))
    worker = trial.spawn(leaf)

    worker.start(loads.touch, load)
    eventually(lambda: leaf.number("memory.events", "high") or not worker.busy)
    trial.expect_equal("held_back", not eventually(lambda: not worker.busy, 0.4), True)
    trial.expect_range("usage_while_held", leaf.number("memory.current"), "bytes", most=load - SLACK)
    leaf.write(setting, "max")

    trial.expect_equal("worker", worker.outcome(), "survived")
    trial.expect_range("high_events", leaf.number("memory.events", "high"), least=1)
