from verifleet_agent.kit import PORTION, SLACK, Trial, charge_anonymous, loads, verifier


@verifier(
    claim="A process that outgrows an ancestor's memory.high is held back, and that time shows in "
    "memory.pressure",
    needs=["memory.hierarchy=v2", "has.memory.pressure"],
    control="set no threshold",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    parent, leaf = trial.scratch.forbid_swap().tree("parent", "parent/leaf", enable="memory")
    worker = charge_anonymous(trial, leaf, trial.load(PORTION))
    threshold, before = trial.record("threshold", parent.usage, "bytes"), leaf.stalled("memory", "full")
    parent.write("memory.high", "max" if trial.control else threshold)

    worker.start(loads.touch_small_pages, 2 * SLACK)

    trial.expect_equal("held_back", worker.gets_held(), True)
    trial.expect_range("usage", parent.usage, "bytes", most=threshold + SLACK)
    trial.expect_range("stalled", leaf.stalled("memory", "full") - before, "us", least=40_000)
