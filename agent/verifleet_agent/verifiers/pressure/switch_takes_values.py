from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cgroup.pressure starts at 1, and takes only 0 and 1",
    needs=["has.cgroup.pressure"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.pressure",
)
def verify(trial: Trial) -> None:
    expect_setting(trial, "cgroup.pressure", 1, {2: "ERANGE", 0: 0, -1: "ERANGE", 1: 1})
