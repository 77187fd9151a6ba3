from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="memory.swap.max and memory.swap.high start at max, take bytes, a suffix or max, and are two "
    "settings",
    needs=["memory.hierarchy=v2", "has.memory.swap.high"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.swap.max and memory.swap.high",
)
def verify(trial: Trial) -> None:
    answers = {0: 0, -1: "EINVAL", "max": "max", "16M": 16 << 20}
    for name, other in (("memory.swap.max", "memory.swap.high"), ("memory.swap.high", "memory.swap.max")):
        trial.expect_equal(
            f"{other} meanwhile", expect_setting(trial, name, "max", answers).read(other), "max"
        )
