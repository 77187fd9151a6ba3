from verifleet_agent.kit import Cgroup, Trial, answer_to, verifier


@verifier(
    claim="On v1, a cgroup is frozen while it or an ancestor asks for it, and self_freezing and "
    "parent_freezing say which",
    needs=["freezer.hierarchy=v1"],
    control="freeze a sibling in place of the parent",
    source="Documentation/admin-guide/cgroup-v1/freezer-subsystem.rst",
)
def verify(trial: Trial) -> None:
    parent, child, sibling = trial.scratch.tree("parent", "parent/child", "sibling")
    above = sibling if trial.control else parent

    for name, cgroup, value, due in (
        ("parent_frozen", above, "FROZEN", "FROZEN 0 1"),
        ("child_thawed", child, "THAWED", "FROZEN 0 1"),
        ("both_frozen", child, "FROZEN", "FROZEN 1 1"),
        ("parent_thawed", above, "THAWED", "FROZEN 1 0"),
    ):
        cgroup.write("freezer.state", value)
        trial.expect_equal(name, states(child), due)
    trial.expect_equal("new_grandchild", states(child.child("new")), "FROZEN 0 1")
    trial.expect_equal("write_freezing", answer_to(parent, "freezer.state", "FREEZING"), "EINVAL")


def states(cgroup: Cgroup) -> str:
    return " ".join(cgroup.read(f"freezer.{name}") for name in ("state", "self_freezing", "parent_freezing"))
