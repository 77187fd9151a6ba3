from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="nr_descendants in cgroup.stat counts the cgroups at every depth, and falls when one is removed",
    needs=["has.cgroup.stat"],
    control="remove none",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.stat",
)
def verify(trial: Trial) -> None:
    top, middle, leaf, _ = trial.scratch.tree("top", "top/a", "top/a/b", "top/c")
    for name, cgroup, due in (("top", top, 3), ("middle", middle, 1), ("leaf", leaf, 0)):
        trial.expect_equal(name, cgroup.number("cgroup.stat", "nr_descendants"), due, "cgroups")

    if not trial.control:
        leaf.remove()

    trial.expect_equal("top_after", top.number("cgroup.stat", "nr_descendants"), 2, "cgroups")
    trial.expect_equal("middle_after", middle.number("cgroup.stat", "nr_descendants"), 0, "cgroups")
