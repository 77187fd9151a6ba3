from verifleet_agent.kit import Trial, answer_to, verifier


@verifier(
    claim="A write to cgroup.subtree_control takes effect whole or not at all, and a controller's last "
    "mention counts",
    needs=["pids.hierarchy=v2", "memory.hierarchy=v2"],
    control="offer both controllers",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.subtree_control",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.enable("pids")
    cgroup = (parent.enable("memory") if trial.control else parent).child("cgroup")

    for text, due in (
        ("+pids +memory", "ENOENT"),
        ("+pids +absent", "EINVAL"),
        ("pids", "EINVAL"),
        ("+pids -pids", ""),
        ("-pids +pids", "pids"),
        ("-pids +memory", "ENOENT"),
        ("+pids +pids -pids", ""),
    ):
        trial.expect_equal(f"after {text!r}", answer_to(cgroup, "cgroup.subtree_control", text), due)
