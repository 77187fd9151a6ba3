from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="cgroup.max.depth allows that many levels, and refuses the next with EAGAIN",
    needs=["has.cgroup.max.depth"],
    control="allow one more level",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.max.depth",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("cgroup.max.depth", 2 if trial.control else 1)

    trial.expect_equal("first_level", attempt(trial.scratch.child, "a"), "ok")
    trial.expect_equal("second_level", attempt(trial.scratch.child, "a/b"), "EAGAIN")
