from verifleet_agent.kit import Trial, expect_setting, verifier


@verifier(
    claim="cpuset.cpus and cpuset.mems start empty, which grants all that the parent has, and refuse what is "
    "no list of the host's",
    needs=["cpuset.hierarchy=v2"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus and cpuset.mems",
)
def verify(trial: Trial) -> None:
    for name in ("cpuset.cpus", "cpuset.mems"):
        granted = trial.scratch.read(f"{name}.effective")
        answers = {granted: granted, "1-0": "EINVAL", "one": "EINVAL", 999999: "ERANGE", "\n": ""}
        leaf = expect_setting(trial, name, "", answers)
        trial.expect_equal(f"{name}.effective", leaf.read(f"{name}.effective"), granted)
