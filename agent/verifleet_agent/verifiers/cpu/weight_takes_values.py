from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cpu.weight starts at 100, takes 1 to 10000, and refuses the rest with ERANGE",
    needs=["cpu.hierarchy=v2", "has.cpu.weight"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.weight",
)
def verify(trial: Trial) -> None:
    answers = {1: 1, 0: "ERANGE", 37: 37, 999: 999, 10000: 10000, 10001: "ERANGE", "max": "EINVAL"}
    expect_setting(trial, "cpu.weight", 100, answers)
