from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A threaded child makes its parent a thread root and its domain siblings invalid, so they refuse "
    "processes",
    needs=["has.cgroup.type"],
    control="leave the child a domain",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.child("parent")
    child, sibling = parent.child("child"), parent.child("sibling")
    if not trial.control:
        child.write("cgroup.type", "threaded")

    trial.expect_equal("parent_type", parent.read("cgroup.type"), "domain threaded")
    trial.expect_equal("sibling_type", sibling.read("cgroup.type"), "domain invalid")
    trial.expect_equal("join_sibling", attempt(sibling.add, trial.spawn().pid), "EOPNOTSUPP")
