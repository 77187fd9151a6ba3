import os

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.freezer._observe import runs, wakes


@verifier(
    claim="On v1, a process that is moved into a frozen cgroup stops, and runs again when it is moved out",
    needs=["freezer.hierarchy=v1"],
    control="do not freeze the cgroup",
    source='Documentation/admin-guide/cgroup-v1/freezer-subsystem.rst; Linux commit "cgroup,freezer: fix '
    'incomplete freezing when attaching tasks"',
)
def verify(trial: Trial) -> None:
    warm, cold = trial.scratch.tree("warm", "cold")
    worker = trial.spawn(warm)
    worker.call(os.getpid)
    cold.write("freezer.state", "THAWED" if trial.control else "FROZEN")
    trial.require(cold.read("freezer.state") != "FREEZING", "an empty cgroup did not freeze")

    cold.add(worker.pid)
    trial.soon(lambda: cold.read("freezer.state") != "FREEZING")
    trial.expect_equal("state", cold.read("freezer.state"), "FROZEN")
    trial.expect_equal("runs_inside", runs(trial, worker), False)
    warm.add(worker.pid)
    trial.expect_equal("runs_outside", wakes(worker), True)
