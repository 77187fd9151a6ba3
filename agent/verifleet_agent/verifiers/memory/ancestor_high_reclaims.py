from verifleet_agent.kit import DRIFT, PORTION, Trial, loads, verifier


@verifier(
    claim="An ancestor's memory.high holds a reader's page cache near it, and the high events are the "
    "ancestor's",
    needs=["memory.hierarchy=v2", "has.memory.events.local"],
    control="set no threshold",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    top, _, leaf = trial.scratch.tree("top", "top/middle", "top/middle/leaf", enable="memory")
    file = loads.uncached_file(trial.load(2 * PORTION))
    top.write("memory.high", "max" if trial.control else PORTION)

    trial.spawn(leaf).call(loads.read_through, file)

    trial.expect_range("usage", top.usage, "bytes", most=PORTION + DRIFT)
    trial.expect_range("high_events", top.number("memory.events.local", "high"), least=1)
    trial.expect_equal("high_events_below", leaf.number("memory.events", "high"), 0)
    trial.expect_equal("max_events", top.number("memory.events", "max"), 0)
