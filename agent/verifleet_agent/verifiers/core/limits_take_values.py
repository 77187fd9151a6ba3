from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cgroup.max.depth and cgroup.max.descendants start at max, and take max or a number from 0 up",
    needs=["has.cgroup.max.depth"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.max.depth and cgroup.max.descendants",
)
def verify(trial: Trial) -> None:
    for name in ("cgroup.max.depth", "cgroup.max.descendants"):
        expect_setting(trial, name, "max", {5: 5, -1: "ERANGE", "many": "EINVAL", 0: 0, "max": "max"})
