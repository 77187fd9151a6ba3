from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.hugetlb._pages import HugePages


@verifier(
    claim="In a new cgroup, hugetlb.SIZE.max reads max",
    needs=["hugetlb.hierarchy=v2"],
    control="set a limit first",
    source="Documentation/admin-guide/cgroup-v2.rst, HugeTLB Interface Files",
)
def verify(trial: Trial) -> None:
    name = HugePages().file("max")
    if trial.control:
        trial.scratch.write(name, 0)

    trial.expect_equal("limit_at_first", trial.scratch.read(name), "max")
