"""What the freezer's verifiers share."""

import os

from verifleet_agent.kit import Cgroup, Trial, Worker, eventually, loads


def frozen(cgroup: Cgroup) -> int:
    return cgroup.number("cgroup.events", "frozen")


def freeze(trial: Trial, cgroup: Cgroup) -> None:
    cgroup.write("cgroup.freeze", 1)
    trial.require(eventually(lambda: frozen(cgroup)), "the cgroup did not freeze")


def runs(trial: Trial, worker: Worker) -> bool:
    """Whether it answers while a witness on the same CPU is given many turns. If not, the call stays open."""
    witness = trial.spawn()
    worker.start(os.getpid)
    for _ in range(15):
        witness.call(loads.burn, 0.005)
        if eventually(lambda: not worker.busy, 0.005):
            worker.finish()
            return True
    return False


def wakes(worker: Worker) -> bool:
    """Whether it answers again. One that has died is not busy either."""
    worker.start(os.getpid)
    return eventually(lambda: not worker.busy) and worker.outcome() == "survived"
