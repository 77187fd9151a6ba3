from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="A cgroup starts as a domain, and once threaded it cannot be made anything else",
    needs=["has.cgroup.type"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    answers = {"invalid": "EINVAL", "threaded": "threaded", "domain": "EINVAL", "threaded\n": "threaded"}
    expect_setting(trial, "cgroup.type", "domain", answers)
