from verifleet_agent.kit import PORTION, Trial, charge_anonymous, verifier
from verifleet_agent.verifiers.memory._ooms import run_out


@verifier(
    claim="An OOM in a cgroup kills nothing outside it, even if an ancestor has memory.oom.group set",
    needs=["memory.hierarchy=v2", "has.memory.oom.group", "sysctl.vm.panic_on_oom!=2"],
    control="put the limit on that ancestor",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.oom.group",
)
def verify(trial: Trial) -> None:
    parent, leaf, sibling = trial.scratch.tree("parent", "parent/leaf", "parent/sibling", enable="memory")
    parent.write("memory.oom.group", 1)
    neighbour, outsider = trial.spawn(leaf), charge_anonymous(trial, sibling, PORTION)

    run_out(trial, parent if trial.control else leaf, leaf)

    trial.expect_equal("outsider", outsider.fate(), "survived")
    trial.expect_equal("neighbour", neighbour.fate(), "survived")
