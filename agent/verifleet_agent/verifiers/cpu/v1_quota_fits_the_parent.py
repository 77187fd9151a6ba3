from verifleet_agent.kit import Trial, answer_to, verifier


@verifier(
    claim="On v1, a child's quota cannot be a larger share than its parent's: either write gives EINVAL",
    needs=["cpu.hierarchy=v1", "has.cpu.cfs_quota_us"],
    control="set no quota above",
    source="Documentation/scheduler/sched-bwc.rst, Hierarchical considerations",
)
def verify(trial: Trial) -> None:
    parent, child = trial.scratch.tree("parent", "parent/child")
    parent.write("cpu.cfs_quota_us", -1 if trial.control else 5000)

    trial.expect_equal("larger", answer_to(child, "cpu.cfs_quota_us", 5001), "EINVAL")
    trial.expect_equal("equal", answer_to(child, "cpu.cfs_quota_us", 5000), "5000")
    trial.expect_equal("parent_below_child", answer_to(parent, "cpu.cfs_quota_us", 4000), "EINVAL")
