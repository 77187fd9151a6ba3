from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="cgroup.max.depth counts from the cgroup that sets it, and a descendant cannot loosen it",
    needs=["has.cgroup.max.depth"],
    control="set the limit one level lower",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.max.depth",
)
def verify(trial: Trial) -> None:
    top, first, second = trial.scratch.tree("top", "top/a", "top/a/b")
    first.write("cgroup.max.depth", 10)
    (first if trial.control else top).write("cgroup.max.depth", 3)

    trial.expect_equal("third_level", attempt(second.child, "c"), "ok")
    trial.expect_equal("fourth_level", attempt(second.child, "c/d"), "EAGAIN")
    top.write("cgroup.max.depth", 0)
    trial.expect_equal("first_level_at_zero", attempt(top.child, "e"), "EAGAIN")
