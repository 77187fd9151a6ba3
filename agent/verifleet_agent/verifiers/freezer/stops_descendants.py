import os

from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.freezer._observe import runs, wakes


@verifier(
    claim="cgroup.freeze stops the processes of descendant cgroups until it is cleared",
    needs=["has.cgroup.freeze"],
    control="freeze an empty sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.child("parent")
    worker = trial.spawn(parent.child("child"))
    frozen = trial.scratch.child("sibling") if trial.control else parent
    worker.call(os.getpid)

    frozen.write("cgroup.freeze", 1)
    trial.expect_equal("reports_frozen", eventually(lambda: frozen.number("cgroup.events", "frozen")), True)
    trial.expect_equal("runs_while_frozen", runs(trial, worker), False)
    frozen.write("cgroup.freeze", 0)
    trial.expect_equal("runs_after_thaw", wakes(worker), True)
