from verifleet_agent.kit import Trial, answer_to, expect_setting, verifier
from verifleet_agent.verifiers.cpuset._partitions import state


@verifier(
    claim="A partition root below a plain member is invalid and says why, and cpuset.cpus.partition takes no "
    "other words",
    needs=["cpuset.hierarchy=v2", "kernel.version>=6.1"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus.partition",
)
def verify(trial: Trial) -> None:
    leaf = expect_setting(
        trial, "cpuset.cpus.partition", "member", {"leader": "EINVAL", "root invalid": "EINVAL"}
    )
    leaf.write("cpuset.cpus", trial.scratch.read("cpuset.cpus.effective"))

    for kind in ("root", "isolated"):
        (trial.scratch.child(kind) if trial.control else leaf).write("cpuset.cpus.partition", kind)
        trial.expect_equal(kind, state(leaf), f"{kind} invalid")
        trial.expect_equal(f"{kind}_gives_reason", leaf.read("cpuset.cpus.partition").endswith(")"), True)
    trial.expect_equal("member_again", answer_to(leaf, "cpuset.cpus.partition", "member"), "member")
