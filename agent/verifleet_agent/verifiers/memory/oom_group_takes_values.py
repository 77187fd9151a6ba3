from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="memory.oom.group starts at 0 whatever the parent's is, and takes only 0 and 1",
    needs=["memory.hierarchy=v2", "has.memory.oom.group"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.oom.group",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("memory.oom.group", 1)
    expect_setting(trial, "memory.oom.group", 0, {2: "EINVAL", 1: 1, -1: "EINVAL", 0: 0})
