"""Reads /proc and /sys, live or from a copied tree. It never writes, and concludes nothing."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from typing import Iterable

from verifleet_agent.contract.facts import CONTROLLERS, SYSCTL, USUAL
from verifleet_agent.facts import kconfig
from verifleet_agent.facts.kernel import STATEMENTS
from verifleet_agent.facts.mounts import Place, is_within
from verifleet_agent.facts.snapshot import MOUNTINFO, Directory, Gap, Snapshot

CONTAINER_MARKS = (
    "/.dockerenv",
    "/run/.containerenv",
    "/run/systemd/container",
    "/run/secrets/kubernetes.io/serviceaccount",
)
SYSTEMD_MARK = "/run/systemd/system"
ONLINE_CPUS = "/sys/devices/system/cpu/online"
PRESSURE = "/proc/pressure/cpu"

_SYSTEMD_FOLDERS = ("/usr/lib/systemd", "/usr/lib64/systemd", "/usr/lib/{}-linux-gnu/systemd", "/lib/systemd")
_PROC_FILES = (
    MOUNTINFO,
    "/proc/self/cgroup",
    "/proc/self/status",
    "/proc/cgroups",
    "/proc/cmdline",
    "/proc/filesystems",
    "/proc/meminfo",
    "/proc/swaps",
    "/proc/sys/kernel/osrelease",
    ONLINE_CPUS,
    PRESSURE,
    *STATEMENTS,
)
_CGROUP_FILES = frozenset(
    ("cgroup.controllers", "cgroup.subtree_control", "cgroup.type", "memory.max", "memory.limit_in_bytes")
)
_MODE_FILES = frozenset(("cgroup.controllers", "memory.max", "memory.peak"))
_MAX_FILE_BYTES = 16 << 20
_MAX_CHILDREN = 16


def collect(root: str = "/", cgroup_parent: str | None = None, asked: Iterable[str] = ()) -> Snapshot:
    tree = _Tree(root)
    snapshot = tree.snapshot
    sysctls = [sysctl_path(name) for name in (*USUAL, *asked) if name.startswith(SYSCTL)]
    for path in (*_PROC_FILES, *sysctls):
        tree.read(path)
    for path in (*CONTAINER_MARKS, SYSTEMD_MARK, f"/run/user/{snapshot.uid}/bus"):
        tree.stat(path)
    for place in {snapshot.unified, *map(snapshot.legacy, CONTROLLERS)}:
        if place:
            tree.survey(place, cgroup_parent)
    snapshot.kernel_notes = tree.binary("/sys/kernel/notes")
    release = (snapshot.text("/proc/sys/kernel/osrelease") or "").strip()
    snapshot.kernel_config = kconfig.find(release, tree.binary)
    for folder in _SYSTEMD_FOLDERS:
        snapshot.systemd_libraries += tree.names(folder.format(os.uname().machine), "libsystemd-shared-")
    return snapshot


def sysctl_path(fact: str) -> str:
    """As for sysctl(8), a name whose first separator is a slash may have dots within its parts."""
    name = fact[len(SYSCTL) :]
    has_slashes = "/" in name.partition(".")[0]
    return "/proc/sys/" + (name if has_slashes else name.translate(str.maketrans("./", "/.")))


class _Tree:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.is_live = self.root == "/"
        self.snapshot = Snapshot()

    def survey(self, place: Place, cgroup_parent: str | None) -> None:
        for directory in place.lineage:
            self._cgroup(directory)
        parent = cgroup_parent and self.snapshot.parent_directory(place, cgroup_parent)
        if parent:
            self._cgroup(parent)
        if place.mount.hierarchy == "v2":
            self._cgroup(self.snapshot.user_manager(place))
            self.read(posixpath.join(place.top, "cgroup.procs"))
        # The real root lacks most interface files, so its children bear witness instead.
        with suppress(OSError, ValueError), os.scandir(self._real(place.top)) as entries:
            for name in sorted(entry.name for entry in entries if entry.is_dir())[:_MAX_CHILDREN]:
                self._cgroup(posixpath.join(place.top, name))

    def read(self, path: str) -> None:
        content = self._content(path)
        self.snapshot.files[path] = (
            content if isinstance(content, Gap) else content.decode("utf-8-sig", "replace")
        )

    def binary(self, path: str) -> bytes:
        content = self._content(path)
        return b"" if isinstance(content, Gap) else content

    def names(self, folder: str, prefix: str) -> list[str]:
        with suppress(OSError, ValueError):
            return [name for name in os.listdir(self._real(folder)) if name.startswith(prefix)]
        return []

    def _content(self, path: str) -> bytes | Gap:
        try:
            with open(self._real(path), "rb", opener=_at_once) as file:
                data = b""
                # In pieces: /proc/sys refuses one large read.
                while len(data) <= _MAX_FILE_BYTES and (piece := file.read(1 << 16)):
                    data += piece
            return data if len(data) <= _MAX_FILE_BYTES else Gap.UNREADABLE
        except (FileNotFoundError, NotADirectoryError):
            return Gap.ABSENT
        except (OSError, ValueError):
            return Gap.UNREADABLE

    def stat(self, path: str) -> None:
        with suppress(OSError, ValueError):
            self.snapshot.modes[path] = os.stat(self._real(path)).st_mode

    def _cgroup(self, directory: str) -> None:
        if directory in self.snapshot.directories:
            return
        try:
            names = frozenset(os.listdir(self._real(directory)))
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError):
            self.snapshot.files[posixpath.join(directory, "cgroup.controllers")] = Gap.UNREADABLE
            return
        writable = os.access(directory, os.W_OK) if self.is_live else None
        self.snapshot.directories[directory] = Directory(names, writable)
        for name in names & _CGROUP_FILES:
            self.read(posixpath.join(directory, name))
        for name in names & _MODE_FILES:
            self.stat(posixpath.join(directory, name))

    def _real(self, path: str) -> str:
        if self.is_live:
            return path
        real = os.path.realpath(self.root + path)
        if not is_within(real, self.root):
            raise PermissionError(f"{path} leads out of the copied tree, to this machine's own files")
        return real


def _at_once(path: str, flags: int) -> int:
    """Without blocking, because a copied tree may hold a FIFO."""
    return os.open(path, flags | os.O_NONBLOCK)
