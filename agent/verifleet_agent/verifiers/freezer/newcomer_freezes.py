import os

from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.freezer._observe import runs, wakes


@verifier(
    claim="A process that is moved into a frozen cgroup stops, and runs again when it is moved out",
    needs=["has.cgroup.freeze"],
    control="do not freeze the cgroup",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze",
)
def verify(trial: Trial) -> None:
    warm, cold = trial.scratch.child("warm"), trial.scratch.child("cold")
    worker = trial.spawn(warm)
    worker.call(os.getpid)
    cold.write("cgroup.freeze", 0 if trial.control else 1)

    cold.add(worker.pid)
    eventually(lambda: cold.number("cgroup.events", "frozen") == cold.number("cgroup.freeze"))
    trial.expect_equal("runs_inside", runs(trial, worker), False)
    warm.add(worker.pid)
    trial.expect_equal("runs_outside", wakes(worker), True)
