import os

from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.freezer._observe import runs, wakes


@verifier(
    claim="On v1, FROZEN in freezer.state stops the processes of descendant cgroups until THAWED is written",
    needs=["freezer.hierarchy=v1"],
    control="freeze an empty sibling",
    source="Documentation/admin-guide/cgroup-v1/freezer-subsystem.rst",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.child("parent")
    worker = trial.spawn(parent.child("child"))
    frozen = trial.scratch.child("sibling") if trial.control else parent
    worker.call(os.getpid)

    frozen.write("freezer.state", "FROZEN")
    eventually(lambda: frozen.read("freezer.state") != "FREEZING")
    trial.expect_equal("state", frozen.read("freezer.state"), "FROZEN")
    trial.expect_equal("runs_while_frozen", runs(trial, worker), False)
    frozen.write("freezer.state", "THAWED")
    trial.expect_equal("runs_after_thaw", wakes(worker), True)
