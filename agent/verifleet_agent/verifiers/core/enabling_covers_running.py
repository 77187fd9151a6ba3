from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="A controller that is enabled or withdrawn applies at once to the processes that are already below",
    needs=["pids.hierarchy=v2"],
    control="leave the controller off",
    source="Documentation/admin-guide/cgroup-v2.rst, Enabling and Disabling",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids").child("parent")
    child = parent.child("child")
    worker = trial.spawn(child.child("leaf"))
    trial.expect_equal("counted_by_parent", parent.number("pids.current"), 1, "tasks")

    if not trial.control:
        parent.enable("pids")
        child.write("pids.max", 1)
    trial.expect_equal("fork_under_limit", attempt(worker.call, loads.fork_sleeper), "EAGAIN")

    parent.write("cgroup.subtree_control", "-pids")
    trial.expect_equal("fork_once_withdrawn", attempt(worker.call, loads.fork_sleeper), "ok")
    trial.expect_equal("counted_afterwards", parent.number("pids.current"), 2, "tasks")
