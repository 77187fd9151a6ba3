from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cpu.uclamp.min and cpu.uclamp.max take percentages with two decimals up to 100, which reads as "
    "max",
    needs=["has.cpu.uclamp.max"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.uclamp.min and cpu.uclamp.max",
)
def verify(trial: Trial) -> None:
    answers = {
        "12.34": "12.34",
        5: "5.00",
        "100.01": "ERANGE",
        100: "max",
        0: "0.00",
        "high": "EINVAL",
        "max": "max",
    }
    expect_setting(trial, "cpu.uclamp.min", "0.00", answers)
    expect_setting(trial, "cpu.uclamp.max", "max", answers)
