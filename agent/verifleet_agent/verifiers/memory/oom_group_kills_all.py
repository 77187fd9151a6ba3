import os

from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="With memory.oom.group set, an OOM kill takes the idle members of the cgroup too",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2"],
    control="leave memory.oom.group at 0",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.oom.group",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = trial.scratch.limit_memory(load // 2)
    leaf.write("memory.oom.group", 0 if trial.control else 1)
    bystander, hog = trial.spawn(leaf), trial.spawn(leaf)
    bystander.call(os.getpid)

    trial.require(hog.fate(loads.touch, load) == "killed", "the load caused no OOM kill")

    trial.expect_equal("bystander", bystander.fate(), "killed")
