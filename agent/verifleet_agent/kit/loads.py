"""Stimuli: processes that join a cgroup first, and only then use something."""

from __future__ import annotations

import mmap
import os

from verifleet_agent.kit.cgroup import Cgroup

LOAD = 64 << 20
# The kernel charges each CPU 64 pages ahead of use, and a process needs page tables and a stack.
SLACK = (4 << 20) + 64 * mmap.PAGESIZE


def touch_and_exit(cgroup: Cgroup, size: int) -> None:
    """Has a process in `cgroup` write to `size` bytes of anonymous memory, and waits for it to end."""
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            cgroup.add(os.getpid())
            memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
            memory[:: mmap.PAGESIZE] = b"\1" * (size // mmap.PAGESIZE)
            status = 0
        finally:
            os._exit(status)
    if os.waitpid(pid, 0)[1] != 0:
        raise OSError(f"the load in {cgroup.path} did not finish")
