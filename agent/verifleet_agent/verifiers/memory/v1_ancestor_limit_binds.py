from verifleet_agent.kit import DRIFT, PORTION, Trial, answer_to, loads, verifier


@verifier(
    claim="On v1, a parent's limit binds an unlimited child, which memory.stat tells; failcnt counts at the "
    "parent, and can be reset",
    needs=["memory.hierarchy=v1", "sysctl.vm.panic_on_oom!=2"],
    control="put the limit on the child",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Hierarchy support, and failcnt",
)
def verify(trial: Trial) -> None:
    parent, child = trial.scratch.tree("parent", "parent/child", enable="memory")
    file = loads.uncached_file(trial.load(2 * PORTION))
    (child if trial.control else parent).limit_memory(PORTION)

    trial.spawn(child).call(loads.read_through, file)

    trial.expect_range("peak", parent.number("memory.max_usage_in_bytes"), "bytes", most=PORTION + DRIFT)
    trial.expect_equal(
        "limit_seen_by_child", child.number("memory.stat", "hierarchical_memory_limit"), PORTION, "bytes"
    )
    trial.expect_range("failures", parent.number("memory.failcnt"), least=1)
    trial.expect_equal("failures_after_reset", answer_to(parent, "memory.failcnt", 0), "0")
