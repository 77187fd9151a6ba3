"""A cgroup at or below the verifier's scratch. All of them are removed afterwards."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Iterator

from verifleet_agent.facts import mounts
from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.kit.observing import attempt, eventually
from verifleet_agent.system import cgroupfs


@dataclass(frozen=True)
class Cgroup:
    path: str

    def child(self, name: str) -> Cgroup:
        child = Cgroup(os.path.join(self.path, name))
        os.mkdir(child.path)
        return child

    def tree(self, *paths: str, enable: str | None = None) -> list[Cgroup]:
        """Makes descendants such as "a" and "a/b", and passes a controller down to each."""
        for path in paths:
            parent, name = os.path.split(os.path.join(self.path, path))
            (Cgroup(parent).enable(enable) if enable else Cgroup(parent)).child(name)
        return [Cgroup(os.path.join(self.path, path)) for path in paths]

    def enable(self, controller: str) -> Cgroup:
        """Passes a controller on to this cgroup's children."""
        if self.has("cgroup.subtree_control"):
            self.write("cgroup.subtree_control", f"+{controller}")
        elif controller == "memory" and not self.number("memory.use_hierarchy"):
            self.write("memory.use_hierarchy", 1)  # a choice on v1 until Linux 5.11
        return self

    def limit_memory(self, size: int) -> Cgroup:
        """Sets the hard limit, and keeps swap from softening it."""
        if self.limit_resident(size).has("memory.swappiness"):
            self.write("memory.swappiness", 0)
            return self
        return self.forbid_swap()

    def limit_resident(self, size: int) -> Cgroup:
        """Sets the hard limit alone. It looks at the sysctl again, which may have changed since the probe."""
        if cgroupfs.read("/proc/sys/vm", "panic_on_oom") == "2":
            raise Blocked(
                "under vm.panic_on_oom=2, an OOM in a cgroup would panic the host",
                "Set it with `sysctl -w vm.panic_on_oom=0`",
            )
        self.write("memory.limit_in_bytes" if self.has("memory.limit_in_bytes") else "memory.max", size)
        return self

    def squeeze(self, size: int) -> None:
        """Reclaims until usage is down to `size`, or as near as the kernel gets. It kills nothing."""
        self.write("memory.high", size)
        self.write("memory.high", "max")

    @property
    def usage(self) -> int:
        """Of memory, in bytes."""
        return self.number("memory.current" if self.has("memory.current") else "memory.usage_in_bytes")

    @property
    def root(self) -> Cgroup:
        """The top of its hierarchy, as far as that can be seen."""
        return [self, *self.ancestors()][-1]

    def mount_options(self) -> frozenset[str]:
        return self._mount(_read_mounts()).options - {"rw", "ro", "seclabel"}

    def ancestors(self) -> Iterator[Cgroup]:
        """Those that can be seen, the nearest first."""
        above = Cgroup(os.path.dirname(self.path))
        while above.has("cgroup.procs"):
            yield above
            above = Cgroup(os.path.dirname(above.path))

    def forbid_swap(self) -> Cgroup:
        if self.has("memory.swap.max"):
            self.write("memory.swap.max", 0)
        elif os.path.exists("/proc/swaps") and "\n" in cgroupfs.read("/proc", "swaps"):
            raise Blocked("the host has swap, but does not account for it", "Boot with swapaccount=1")
        return self

    def add(self, pid: int) -> None:
        self.write("cgroup.procs", pid)

    def members(self) -> list[int]:
        return cgroupfs.members(self.path)

    def threads(self) -> list[int]:
        return sorted(
            map(int, self.read("cgroup.threads" if self.has("cgroup.threads") else "tasks").split())
        )

    def locate(self, pid: int, thread: int | None = None) -> str:
        """Where /proc puts a process in this hierarchy, as a path from here: "a/b", "." or "../c"."""
        mount = self._mount(_first_mounts())
        listed = mounts.memberships(cgroupfs.read(f"/proc/{pid}/task/{thread or pid}", "cgroup"))
        key = "" if mount.hierarchy == "v2" else next(name for name in listed if name in mount.options)
        directory = mount.directory(listed[key])
        return os.path.relpath(directory, self.path) if directory else listed[key]

    def has(self, name: str) -> bool:
        return os.path.exists(os.path.join(self.path, name))

    def read(self, name: str) -> str:
        return cgroupfs.read(self.path, name)

    def number(self, name: str, key: str | None = None) -> int:
        """A file's one number, or the one after `key` in a file such as memory.events."""
        return int(self.read(name)) if key is None else self.numbers(name, key)[0]

    def numbers(self, name: str, *keys: str) -> list[int]:
        """From one read, for counters that are compared with each other while they move."""
        table = dict(line.split()[:2] for line in self.read(name).split("\n"))
        for key in keys:
            if key not in table:
                raise Blocked(f"{name} has no {key} on this kernel", "Boot a newer kernel")
        return [int(table[key]) for key in keys]

    def fields(self, name: str, key: str) -> dict[str, str]:
        """The NAME=VALUE pairs after `key` in a file such as io.stat. Empty if no line starts with it."""
        lines = (line.split() for line in self.read(name).split("\n"))
        pairs = next((words[1:] for words in lines if words[:1] == [key]), [])
        return {field: value for field, _, value in (pair.partition("=") for pair in pairs)}

    def stalled(self, resource: str, kind: str = "some") -> int:
        """For how many microseconds some member, or with "full" every one, has waited for a resource."""
        if attempt(self.read, f"{resource}.pressure") in ("ENOENT", "EOPNOTSUPP"):
            raise Blocked("pressure accounting is off", "Boot with psi=1 on a kernel built with CONFIG_PSI=y")
        if not (line := self.fields(f"{resource}.pressure", kind)):
            raise Blocked(f"{resource}.pressure has no {kind} line on this kernel", "Boot a newer kernel")
        return int(line["total"])

    def write(self, name: str, value: object) -> None:
        cgroupfs.write(self.path, name, value)

    def remove(self) -> None:
        """Allows a moment for members that have just ended to leave."""
        if not eventually(lambda: attempt(os.rmdir, self.path) != "EBUSY") or os.path.exists(self.path):
            raise Inconclusive(f"{self.path} could not be removed")

    def remove_fully(self, controller: str) -> None:
        """Like `remove`, and waits until one of its controllers has gone offline, on v2.

        That comes a grace period later, and only newer kernels show it. So the controller is withdrawn from
        a new cgroup too, since offering it again blocks until that one is offline.
        """
        above, last = Cgroup(os.path.dirname(self.path)).tree("waiting", "waiting/last", enable=controller)
        cpus = os.sched_getaffinity(0)
        os.sched_setaffinity(0, [min(cpus)])  # each CPU has a queue of its own
        try:
            self.remove()
            above.write("cgroup.subtree_control", f"-{controller}")
            above.enable(controller)
        finally:
            os.sched_setaffinity(0, cpus)
        last.remove()
        above.remove()

    @property
    def inode(self) -> int:
        return os.stat(self.path).st_ino

    def _mount(self, among: list[mounts.Mount]) -> mounts.Mount:
        return max((m for m in among if mounts.is_within(self.path, m.point)), key=lambda m: m.point)


def _read_mounts() -> list[mounts.Mount]:
    return mounts.cgroup_mounts(cgroupfs.read("/proc/self", "mountinfo"))


_first_mounts = lru_cache(maxsize=None)(_read_mounts)
