"""Hearing that an interface file has changed, as a monitor would."""

from __future__ import annotations

import os
import select
import time

from verifleet_agent.kit.cgroup import Cgroup

# The kernel sends a file's notices at least 10 ms apart, and holds back one that would come sooner.
LATEST_NOTICE = 0.05


class Listener:
    def __init__(self, cgroup: Cgroup, name: str) -> None:
        self._fd = os.open(os.path.join(cgroup.path, name), os.O_RDONLY)
        self._poller = select.poll()
        self._poller.register(self._fd, select.POLLPRI)
        os.read(self._fd, 4096)

    def heard(self) -> bool:
        return any(events & select.POLLPRI for _, events in self._poller.poll(0))

    def close(self) -> None:
        os.close(self._fd)


def listen(name: str, *cgroups: Cgroup) -> list[Listener]:
    """To that file of each cgroup, for what happens from now on."""
    time.sleep(LATEST_NOTICE)
    return [Listener(cgroup, name) for cgroup in cgroups]
