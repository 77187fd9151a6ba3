from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A cgroup with processes may pass on pids, which makes it a thread root, unless a domain child is "
    "populated too",
    needs=["has.cgroup.type", "pids.hierarchy=v2"],
    control="keep it empty",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids").child("parent")
    child = parent.child("child")
    trial.spawn(None if trial.control else parent)
    lodger = trial.spawn(child)
    trial.expect_equal("enable_over_populated_child", attempt(parent.enable, "pids"), "EBUSY")
    trial.scratch.child("away").add(lodger.pid)

    trial.expect_equal("enable", attempt(parent.enable, "pids"), "ok")
    trial.expect_equal("parent", parent.read("cgroup.type"), "domain threaded")
    trial.expect_equal("child", child.read("cgroup.type"), "domain invalid")
    parent.write("cgroup.subtree_control", "-pids")
    trial.expect_equal("parent_afterwards", parent.read("cgroup.type"), "domain")
