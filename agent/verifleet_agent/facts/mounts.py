"""Parsers for /proc/self/mountinfo and /proc/self/cgroup, and where the two together put a process."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

V1_NAMES = {"io": "blkio"}


@dataclass(frozen=True)
class Mount:
    point: str
    root: str
    filesystem: str
    read_only: bool
    options: frozenset[str]

    @property
    def hierarchy(self) -> str | None:
        return {"cgroup2": "v2", "cgroup": "v1", "cpuset": "v1"}.get(self.filesystem)

    def holds(self, controller: str) -> bool:
        return self.hierarchy == "v1" and V1_NAMES.get(controller, controller) in self.options

    def directory(self, cgroup: str | None) -> str | None:
        """Where `cgroup` appears under this mount; None if it lies outside."""
        if cgroup is None or not is_within(cgroup, self.root):
            return None
        rest = [part for part in cgroup[len(self.root) :].split("/") if part]
        return None if ".." in rest else posixpath.join(self.point, *rest)


@dataclass(frozen=True)
class Place:
    """A mounted hierarchy, and the directory of the probing process's own cgroup in it."""

    mount: Mount
    own: str | None

    @property
    def top(self) -> str:
        return self.mount.point

    @property
    def lineage(self) -> list[str]:
        """The own directory and its visible ancestors, innermost first."""
        directories = [self.own or self.top]
        while len(directories[-1]) > len(self.top) and directories[-1] != posixpath.dirname(directories[-1]):
            directories.append(posixpath.dirname(directories[-1]))
        return directories


def is_within(path: str, ancestor: str) -> bool:
    return path == ancestor or path.startswith(ancestor.rstrip("/") + "/")


def cgroup_mounts(mountinfo: str) -> list[Mount]:
    """The cgroup mounts that no other mount covers."""
    table = {entry[0]: entry[1:] for entry in map(_parse_line, mountinfo.split("\n")) if entry}

    def covered(identity: str) -> bool:
        # A mount is hidden by a child on its own mount point, or by a sibling on a directory above it.
        # Going up through its parents, the mount that we came from is no cover.
        came_from: list[str] = []
        while identity in table and identity not in came_from:
            parent, mount = table[identity]
            for other_id, (other_parent, other) in table.items():
                if other_id == identity or other_id in came_from or other.point == "/":
                    continue
                on_top = other_parent == identity and other.point == mount.point
                above = other_parent == parent and other.point != mount.point
                if on_top or (above and is_within(mount.point, other.point)):
                    return True
            came_from.append(identity)
            identity = parent
        return False

    return [mount for identity, (_, mount) in table.items() if mount.hierarchy and not covered(identity)]


def memberships(proc_cgroup: str) -> dict[str, str]:
    """The process's cgroup by v1 controller name, and under "" on v2. Paths may hold colons."""
    found = {}
    for line in proc_cgroup.split("\n"):
        fields = line.rstrip("\r").split(":", 2)
        if len(fields) == 3:
            found.update(dict.fromkeys(fields[1].split(","), fields[2]))
    return found


def place(mounts: list[Mount], cgroup: str | None) -> Place | None:
    """The most useful of several mounts of one hierarchy."""
    return min(
        (Place(mount, mount.directory(cgroup)) for mount in mounts),
        key=lambda p: (p.own is None, not is_within(p.top, "/sys/fs/cgroup"), p.mount.read_only, len(p.top)),
        default=None,
    )


def _parse_line(line: str) -> tuple[str, str, Mount] | None:
    before, _, after = line.rstrip("\r").partition(" - ")
    head, tail = before.split(" "), after.split(" ")
    if len(head) < 6 or len(tail) < 3 or not head[4].startswith("/"):
        return None
    options = frozenset(tail[2].split(","))
    read_only = "ro" in head[5].split(",") or "ro" in options
    return head[0], head[1], Mount(_unescape(head[4]), _unescape(head[3]), tail[0], read_only, options)


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match.group(1), 8)), field)
