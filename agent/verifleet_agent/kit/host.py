"""Changes to more of a host than the scratch cgroup. The agent undoes them once the verifier has ended."""

from __future__ import annotations

import os

from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.endings import Blocked
from verifleet_agent.system import cgroupfs
from verifleet_agent.system.undo import UndoLog


class Host:
    def __init__(self, scratch: Cgroup) -> None:
        self.root = scratch.root
        self._log = UndoLog()

    def write(self, path: str, value: object, *, back: str | None = None) -> None:
        """`back` undoes it, if writing what the file now holds would not."""
        folder, name = os.path.split(path)
        self.write_afterwards(path, cgroupfs.read(folder, name) if back is None else back)
        cgroupfs.write(folder, name, value)

    def write_afterwards(self, path: str, value: object) -> None:
        self._log.note(cgroupfs.write, *os.path.split(path), str(value))

    def mount_option(self, name: str, on: bool = True) -> None:
        if name not in cgroupfs.read("/sys/kernel/cgroup", "features").split():
            raise Blocked(f"this kernel lacks the mount option {name}", "Boot a newer kernel")
        before = self.root.mount_options()
        self._log.note(cgroupfs.remount, self.root.path, ",".join(before))
        cgroupfs.remount(self.root.path, ",".join(before | {name} if on else before - {name}))

    def keep_mount_options(self) -> None:
        """For a step that would change them on a faulty kernel."""
        self._log.note(cgroupfs.remount, self.root.path, ",".join(self.root.mount_options()))

    def top_level_cgroup(self) -> Cgroup:
        name = f"verifleet-{os.urandom(8).hex()}"
        self._log.note(cgroupfs.destroy, os.path.join(self.root.path, name))
        return self.root.child(name)
