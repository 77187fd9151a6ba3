from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="pids.max starts at max, and takes max or a number from 0 to the most PIDs that there can be",
    needs=["pids.hierarchy=v2"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.max",
)
def verify(trial: Trial) -> None:
    answers = {1: 1, -1: "EINVAL", 32768: 32768, 1 << 30: "EINVAL", "few": "EINVAL", 0: 0, "max": "max"}
    expect_setting(trial, "pids.max", "max", answers)
