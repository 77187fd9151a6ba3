from verifleet_agent.kit import LIGHT_LOAD, SLACK, Trial, attempt, loads, verifier


@verifier(
    claim="A request to memory.reclaim frees that much clean page cache",
    needs=["memory.hierarchy=v2", "has.memory.reclaim"],
    control="hold anonymous memory instead, with no swap",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.reclaim",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf, file = trial.scratch.forbid_swap(), loads.uncached_file(load)
    worker = trial.spawn(leaf)
    if trial.control:
        worker.call(loads.touch, load)
    else:
        worker.call(loads.read_through, file)
    before = trial.record("usage_before", leaf.number("memory.current"), "bytes")
    trial.require(before >= load, "the load was not charged")

    trial.expect_equal("request", attempt(leaf.write, "memory.reclaim", load // 2), "ok")
    trial.expect_range("freed", before - leaf.number("memory.current"), "bytes", least=load // 2 - SLACK)
