from verifleet_agent.kit import Trial, answer_to, verifier
from verifleet_agent.verifiers.hugetlb._pages import HugePages


@verifier(
    claim="hugetlb.SIZE.max takes bytes or max, and rounds down to whole huge pages",
    needs=["hugetlb.hierarchy=v2"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, HugeTLB Interface Files",
)
def verify(trial: Trial) -> None:
    pages, (shown, sibling) = HugePages(), trial.scratch.tree("shown", "sibling", enable="hugetlb")

    for value, due in (
        (2 * pages.size, 2 * pages.size),
        (2 * pages.size - 1, pages.size),
        (0, 0),
        ("few", "EINVAL"),
        ("max", "max"),
    ):
        trial.expect_equal(
            f"after {value}",
            answer_to(sibling if trial.control else shown, pages.file("max"), value, shown),
            str(due),
        )
