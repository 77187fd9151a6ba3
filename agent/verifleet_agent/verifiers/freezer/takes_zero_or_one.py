from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cgroup.freeze starts at 0, and takes only 0 and 1",
    needs=["has.cgroup.freeze"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    expect_setting(trial, "cgroup.freeze", 0, {2: "ERANGE", 1: 1, -1: "ERANGE", "no": "EINVAL", 0: 0})
