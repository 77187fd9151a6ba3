from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="cgroup.controllers lists what the parent passes on; withdrawing a controller removes its files, "
    "and their settings with them",
    needs=["pids.hierarchy=v2"],
    control="do not withdraw it",
    source="Documentation/admin-guide/cgroup-v2.rst, Enabling and Disabling",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids").child("parent")
    child = parent.child("child")
    trial.expect_equal("passed_on_at_first", parent.read("cgroup.subtree_control"), "")
    trial.expect_equal("offered_at_first", child.read("cgroup.controllers"), "")

    parent.enable("pids")
    trial.expect_equal("passed_on", parent.read("cgroup.subtree_control"), "pids")
    trial.expect_equal("offered", child.read("cgroup.controllers"), "pids")
    trial.expect_equal("passed_on_by_child", child.read("cgroup.subtree_control"), "")
    child.write("pids.max", 7)

    if not trial.control:
        parent.write("cgroup.subtree_control", "-pids")
    trial.expect_equal("offered_after", child.read("cgroup.controllers"), "")
    trial.expect_equal("has_max_after", child.has("pids.max"), False)
    parent.enable("pids")
    trial.expect_equal("max_when_back", child.read("pids.max"), "max")
