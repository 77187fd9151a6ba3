from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cpu.max takes a quota from 1 ms and a period from 1 ms to 1 s, and one number alone leaves the "
    "period as it is",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max; Documentation/scheduler/sched-bwc.rst",
)
def verify(trial: Trial) -> None:
    answers = {
        50000: "50000 100000",
        "20000 50000": "20000 50000",
        1000: "1000 50000",
        999: "EINVAL",
        "max": "max 50000",
        "3000 1000": "3000 1000",
        "3000 999": "EINVAL",
        "3000 1000000": "3000 1000000",
        "3000 1000001": "EINVAL",
        "half": "EINVAL",
    }
    expect_setting(trial, "cpu.max", "max 100000", answers)
