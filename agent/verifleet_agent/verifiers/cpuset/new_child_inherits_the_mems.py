from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpuset._lists import allowed, two_nodes


@verifier(
    claim="A child that is made below a narrowed cpuset.mems is granted only its parent's nodes",
    needs=["cpuset.hierarchy=v2"],
    control="leave the parent wide",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.mems",
)
def verify(trial: Trial) -> None:
    first, last = two_nodes()
    parent = trial.scratch.enable("cpuset").child("parent")
    parent.write("cpuset.mems", f"{first},{last}" if trial.control else last)

    child = parent.enable("cpuset").child("child")

    trial.expect_equal("granted", child.read("cpuset.mems.effective"), str(last))
    trial.expect_equal("allowed", allowed(trial.spawn(child).pid, "Mems"), str(last))
