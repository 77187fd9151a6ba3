from verifleet_agent.kit import Trial, answer_to, verifier
from verifleet_agent.verifiers.hugetlb._pages import stop_at_limit


@verifier(
    claim="On v1, a subtree gets exactly the huge pages that limit_in_bytes allows; failcnt counts the "
    "refusal, and max_usage_in_bytes keeps the peak",
    needs=["hugetlb.hierarchy=v1", "disposable", "root", "!container"],
    control="allow one more",
    source="Documentation/admin-guide/cgroup-v1/hugetlb.rst",
)
def verify(trial: Trial) -> None:
    pages, parent = stop_at_limit(trial, "limit_in_bytes", "usage_in_bytes")

    trial.expect_range("failures", parent.number(pages.file("failcnt")), least=1)
    trial.expect_equal("peak", parent.number(pages.file("max_usage_in_bytes")), 2 * pages.size, "bytes")
    trial.expect_equal("failures_after_reset", answer_to(parent, pages.file("failcnt"), 0), "0")
    trial.expect_equal(
        "peak_after_reset", answer_to(parent, pages.file("max_usage_in_bytes"), 0), str(pages.size)
    )
