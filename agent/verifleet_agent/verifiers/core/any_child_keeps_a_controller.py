from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="Whichever of its children passes a controller on, a parent cannot withdraw it until none does",
    needs=["pids.hierarchy=v2"],
    control="have none of them pass it on",
    source="Documentation/admin-guide/cgroup-v2.rst, Top-down Constraint",
)
def verify(trial: Trial) -> None:
    names = ("oldest", "middle", "youngest")
    parent = trial.scratch.enable("pids").child("parent")

    for name, child in zip(names, parent.tree(*names, enable="pids")):
        if not trial.control:
            child.enable("pids")
        trial.expect_equal(
            f"used_by_{name}", attempt(parent.write, "cgroup.subtree_control", "-pids"), "EBUSY"
        )
        child.write("cgroup.subtree_control", "-pids")
        parent.enable("pids")
    trial.expect_equal("used_by_none", attempt(parent.write, "cgroup.subtree_control", "-pids"), "ok")
