from verifleet_agent.kit import PORTION, Trial, loads, verifier


@verifier(
    claim="On v1, with the OOM killer off, a process at the limit waits under_oom, and goes on when the "
    "limit is raised",
    needs=["memory.hierarchy=v1", "sysctl.vm.panic_on_oom!=2"],
    control="leave the killer on",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, OOM Control",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.limit_memory(trial.load(PORTION) // 2)
    leaf.write("memory.oom_control", 0 if trial.control else 1)
    worker = trial.spawn(leaf)

    worker.start(loads.touch_small_pages, PORTION)
    # under_oom alone proves nothing: it is also set for the moment in which the killer works.
    trial.expect_equal("waits", worker.gets_held(), True)
    trial.expect_equal("under_oom", leaf.number("memory.oom_control", "under_oom"), 1)

    leaf.limit_resident(2 * PORTION)
    trial.expect_equal(
        "goes_on", trial.soon(lambda: not worker.busy, 20) and worker.outcome() == "survived", True
    )
