"""Making processes wait for a CPU, and hearing of it."""

from __future__ import annotations

import os
import select

from verifleet_agent.kit import Blocked, Cgroup, Trial, Worker, eventually, loads

_CAP_SYS_RESOURCE = 24


def contend(trial: Trial, cgroup: Cgroup) -> list[Worker]:
    """From now on, one of two members is waiting."""
    workers = [trial.spawn(cgroup), trial.spawn(cgroup)]
    for worker in workers:
        worker.start(loads.spin)
    return workers


def contend_briefly(trial: Trial, cgroup: Cgroup) -> None:
    """One of two members waits for at least 0.1 s."""
    workers = contend(trial, cgroup)
    marks = [(worker, worker.cpu_seconds + 0.06) for worker in workers]
    trial.require(
        eventually(lambda: all(w.cpu_seconds > mark for w, mark in marks)), "a process did not spin"
    )
    for worker in workers:
        worker.stop()


def set_trigger(cgroup: Cgroup, text: str, resource: str = "cpu") -> int:
    fd = os.open(f"{cgroup.path}/{resource}.pressure", os.O_RDWR)
    os.write(fd, text.encode())
    return fd


def fired(trigger: int, seconds: float = 0) -> bool:
    poller = select.poll()
    poller.register(trigger, select.POLLPRI)
    return bool(poller.poll(1000 * seconds))


def require_short_windows() -> None:
    status = Cgroup("/proc/self").read("status")
    if not int(status.partition("CapEff:")[2].split()[0], 16) >> _CAP_SYS_RESOURCE & 1:
        raise Blocked(
            "a trigger with a short window needs CAP_SYS_RESOURCE", "Log in as root outside a container"
        )
