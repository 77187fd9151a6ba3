"""A cgroup below the verifier's scratch. The agent removes them all afterwards."""

from __future__ import annotations

import os
from dataclasses import dataclass

from verifleet_agent import cgroupfs


@dataclass(frozen=True)
class Cgroup:
    path: str

    def child(self, name: str) -> Cgroup:
        child = Cgroup(os.path.join(self.path, name))
        os.mkdir(child.path)
        return child

    def enable(self, controller: str) -> Cgroup:
        """Passes a v2 controller on to this cgroup's children."""
        self.write("cgroup.subtree_control", f"+{controller}")
        return self

    def add(self, pid: int) -> None:
        self.write("cgroup.procs", pid)

    def number(self, name: str) -> int:
        return int(cgroupfs.read(self.path, name))

    def write(self, name: str, value: object) -> None:
        cgroupfs.write(self.path, name, value)

    def remove(self) -> None:
        if not cgroupfs.destroy(self.path):
            raise OSError(f"cannot remove {self.path}")

    @property
    def inode(self) -> int:
        return os.stat(self.path).st_ino
