import os
import signal

from verifleet_agent.kit import Trial, eventually, verifier
from verifleet_agent.verifiers.freezer._observe import frozen, runs


@verifier(
    claim="A stopped process does not hold up freezing, and is still stopped after the thaw",
    needs=["has.cgroup.freeze"],
    control="continue it while it is frozen",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.freeze; "
    "tools/testing/selftests/cgroup/test_freezer.c",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)
    os.kill(worker.pid, signal.SIGSTOP)
    trial.require(eventually(lambda: worker.state == "T"), "the process did not stop")

    trial.scratch.write("cgroup.freeze", 1)
    trial.expect_soon("frozen", lambda: frozen(trial.scratch), least=1)
    if trial.control:
        os.kill(worker.pid, signal.SIGCONT)
    trial.scratch.write("cgroup.freeze", 0)

    trial.expect_equal("runs_after_thaw", runs(trial, worker), False)
