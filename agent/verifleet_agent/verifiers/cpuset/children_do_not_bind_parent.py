from verifleet_agent.kit import Trial, answer_to, verifier


@verifier(
    claim="What a child asks for puts no constraint on its parent's cpuset.cpus and cpuset.mems",
    needs=["cpuset.hierarchy=v2"],
    control="ask for what no host has",
    source="Documentation/admin-guide/cgroup-v2.rst, cpuset.cpus and cpuset.mems",
)
def verify(trial: Trial) -> None:
    for asked, changed in (("cpuset.cpus", "cpuset.mems"), ("cpuset.mems", "cpuset.cpus")):
        name = changed.replace(".", "-")
        parent, child = trial.scratch.tree(name, f"{name}/child", enable="cpuset")
        child.write(asked, trial.scratch.read(f"{asked}.effective"))
        granted = trial.scratch.read(f"{changed}.effective")
        trial.expect_equal(changed, answer_to(parent, changed, 999999 if trial.control else granted), granted)
