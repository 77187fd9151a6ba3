from verifleet_agent.kit import PORTION, Trial, listen, loads, verifier


@verifier(
    claim="An OOM and its kill count once in memory.events of every ancestor, and poll() hears of it there; "
    "memory.events.local stays quiet",
    needs=[
        "memory.hierarchy=v2",
        "has.memory.events.local",
        "sysctl.vm.panic_on_oom!=2",
        "cgroup.options!=memory_localevents",
    ],
    control="cause it in a sibling subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.events and memory.events.local",
)
def verify(trial: Trial) -> None:
    top, parent, leaf, sibling = trial.scratch.tree(
        "top", "top/parent", "top/parent/leaf", "sibling", enable="memory"
    )
    limited = (sibling if trial.control else leaf).limit_memory(trial.load(PORTION) // 2)
    (own, above), (local, local_above) = (
        listen(name, leaf, top) for name in ("memory.events", "memory.events.local")
    )

    trial.require(
        trial.spawn(limited).fate(loads.touch_small_pages, PORTION) == "killed", "the load caused no OOM kill"
    )

    for name, cgroup in (("leaf", leaf), ("parent", parent), ("top", top)):
        trial.expect_equal(f"{name}_kills", cgroup.number("memory.events", "oom_kill"), 1)
        for key in ("max", "oom"):
            trial.expect_equal(
                f"{name}_{key}",
                cgroup.number("memory.events", key),
                limited.number("memory.events.local", key),
            )
    trial.expect_equal(
        "local_above", sum(top.number("memory.events.local", key) for key in ("max", "oom", "oom_kill")), 0
    )
    for name, listener in (("leaf_hears", own), ("leaf_hears_locally", local), ("top_hears", above)):
        trial.expect_notice(name, listener)
    trial.expect_notice("top_hears_locally", local_above, False)
