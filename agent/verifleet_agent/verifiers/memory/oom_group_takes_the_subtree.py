from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="The highest memory.oom.group between a victim and the limit decides: that whole subtree dies, and "
    "nothing beside it",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2"],
    control="set it on the victim's cgroup alone",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.oom.group",
)
def verify(trial: Trial) -> None:
    paths = ("top", "top/group", "top/group/leaf", "top/group/cousin", "top/beside")
    top, group, leaf, cousin, beside = trial.scratch.tree(*paths, enable="memory")
    for cgroup in (leaf,) if trial.control else (leaf, group):
        cgroup.write("memory.oom.group", 1)
    member, outsider = trial.spawn(cousin), trial.spawn(beside)

    run_out(trial, top, leaf)

    trial.expect_equal("cousin", member.fate(), "killed")
    trial.expect_equal("outsider", outsider.fate(), "survived")
