from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A parent cannot withdraw a controller that its child passes on: the write gives EBUSY",
    needs=["pids.hierarchy=v2"],
    control="withdraw it in the child first",
    source="Documentation/admin-guide/cgroup-v2.rst, Top-down Constraint",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids").child("parent").enable("pids")
    child = parent.child("child").enable("pids")
    if trial.control:
        child.write("cgroup.subtree_control", "-pids")

    trial.expect_equal("withdraw", attempt(parent.write, "cgroup.subtree_control", "-pids"), "EBUSY")
    trial.expect_equal("child_has_max", child.has("pids.max"), True)
