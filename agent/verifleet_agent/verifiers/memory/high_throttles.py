from verifleet_agent.kit import LIGHT_LOAD, SLACK, Trial, loads, verifier


@verifier(
    claim="A process that outgrows memory.high is held back, not killed, and finishes once the threshold is "
    "lifted",
    needs=["memory.hierarchy=v2", "sysctl.vm.panic_on_oom!=2"],
    control="set memory.max in its place",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    leaf, setting = trial.scratch.forbid_swap(), "memory.max" if trial.control else "memory.high"
    worker = trial.spawn(leaf)
    worker.call(loads.touch, trial.load(LIGHT_LOAD))
    threshold = trial.record("threshold", leaf.number("memory.current"), "bytes")
    leaf.write(setting, threshold)

    worker.start(loads.touch_small_pages, 2 * SLACK)
    trial.expect_equal("held_back", worker.gets_held(), True)
    trial.expect_range("usage_while_held", leaf.number("memory.current"), "bytes", most=threshold + SLACK)

    leaf.write(setting, "max")
    trial.expect_equal("worker", worker.outcome(), "survived")
    trial.expect_range("high_events", leaf.number("memory.events", "high"), least=1)
