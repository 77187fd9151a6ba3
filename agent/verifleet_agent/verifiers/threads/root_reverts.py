from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="A thread root is a plain domain again once its last threaded child is removed, and its other "
    "children are valid again",
    needs=["has.cgroup.type"],
    control="keep one threaded child",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    root, first, second = pool(trial.scratch, "first", "second")
    sibling = root.child("sibling")

    first.remove()
    trial.expect_equal("with_one_left", root.read("cgroup.type"), "domain threaded")
    if not trial.control:
        second.remove()

    trial.expect_equal("with_none_left", root.read("cgroup.type"), "domain")
    trial.expect_equal("sibling", sibling.read("cgroup.type"), "domain")
    trial.expect_equal("join_sibling", attempt(sibling.add, trial.spawn().pid), "ok")
