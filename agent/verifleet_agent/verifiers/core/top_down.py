from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A parent enables a controller for its children, never for itself; until then they have no "
    "memory.max",
    needs=["memory.hierarchy=v2"],
    control="enable the controller all the way down beforehand",
    source="Documentation/admin-guide/cgroup-v2.rst, Top-down Constraint",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("memory").child("parent")
    child = parent.child("child")
    grandchild = child.child("grandchild")
    if trial.control:
        parent.enable("memory")
        child.enable("memory")

    trial.expect_equal("parent_has_max_before", parent.has("memory.max"), True)
    trial.expect_equal("child_has_max_before", child.has("memory.max"), False)
    trial.expect_equal("child_enables_it_first", attempt(child.enable, "memory"), "ENOENT")
    parent.enable("memory")
    trial.expect_equal("child_has_max_after", child.has("memory.max"), True)
    trial.expect_equal("grandchild_has_max_after", grandchild.has("memory.max"), False)
