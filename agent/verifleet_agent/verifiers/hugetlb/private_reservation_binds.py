from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.hugetlb._pages import bind_private_mapping


@verifier(
    claim="A private mapping of huge pages is held to an ancestor's hugetlb.SIZE.rsvd.max, and gives its "
    "reservation back when it is unmapped",
    needs=["hugetlb.hierarchy=v2", "disposable", "root", "!container"],
    control="allow one more",
    source="Documentation/admin-guide/cgroup-v1/hugetlb.rst, Reservation accounting",
)
def verify(trial: Trial) -> None:
    bind_private_mapping(trial, "max", "current")
