from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="io.prio.class starts at no-change, and takes only the names of its policies",
    needs=["has.io.prio.class"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, IO Priority",
)
def verify(trial: Trial) -> None:
    policies = {name: name for name in ("restrict-to-be", "idle", "none-to-rt", "no-change")}
    expect_setting(trial, "io.prio.class", "no-change", {"urgent": "EINVAL", **policies})
