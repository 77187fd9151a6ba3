from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="memory.zswap.max starts at max and takes bytes; memory.zswap.writeback starts at 1 and takes only "
    "0 and 1",
    needs=["memory.hierarchy=v2", "has.memory.zswap.writeback"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.zswap.max and memory.zswap.writeback",
)
def verify(trial: Trial) -> None:
    expect_setting(trial, "memory.zswap.max", "max", {0: 0, "16M": 16 << 20, -1: "EINVAL", "max": "max"})
    expect_setting(trial, "memory.zswap.writeback", 1, {2: "EINVAL", 0: 0, -1: "EINVAL", 1: 1})
