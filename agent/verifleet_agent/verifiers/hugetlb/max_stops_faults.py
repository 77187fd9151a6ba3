from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.hugetlb._pages import stop_at_limit


@verifier(
    claim="A subtree gets exactly the huge pages that hugetlb.SIZE.max allows, hugetlb.SIZE.current counts "
    "them, and the limit cannot go below that",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="allow one more",
    source="Documentation/admin-guide/cgroup-v2.rst, HugeTLB Interface Files",
)
def verify(trial: Trial) -> None:
    stop_at_limit(trial, "max", "current")
