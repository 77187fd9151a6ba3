from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="pids.current counts a subtree's tasks as they move, and a zombie until it is reaped",
    needs=["pids.hierarchy=v2"],
    control="do not move the process",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.current",
)
def verify(trial: Trial) -> None:
    tree = trial.scratch.tree("top", "top/a", "top/a/old", "top/new", enable="pids")
    worker = trial.spawn(tree[2])

    def counts() -> str:
        return " ".join(cgroup.read("pids.current") for cgroup in tree)

    trial.expect_equal("at_first", counts(), "1 1 1 0")
    if not trial.control:
        tree[3].add(worker.pid)
    trial.expect_equal("moved", counts(), "1 0 0 1")
    worker.start(loads.leave)
    worker.await_end()
    trial.expect_equal("as_zombie", counts(), "1 0 0 1")
    worker.stop()
    trial.soon(lambda: counts() == "0 0 0 0")
    trial.expect_equal("reaped", counts(), "0 0 0 0")
