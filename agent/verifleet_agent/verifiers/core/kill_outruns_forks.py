import os
import signal
import time
from functools import partial

from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="One write to cgroup.kill empties a cgroup whose processes keep forking",
    needs=["has.cgroup.kill"],
    control="kill only the process that started them",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    for number in range(1, 6):
        leaf = trial.scratch.child(f"round-{number}")
        worker = trial.spawn(leaf)
        for _ in range(3):
            worker.call(loads.fork_chain)
        time.sleep(0.01 * number)  # so that the kill meets the forks at different points

        if trial.control:
            os.kill(worker.pid, signal.SIGKILL)
        else:
            leaf.write("cgroup.kill", 1)

        trial.expect_soon(f"populated_{number}", partial(leaf.number, "cgroup.events", "populated"), most=0)
        worker.stop()
