"""Parsers for /proc/self/mountinfo and /proc/self/cgroup, and where the two together put a process."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from verifleet_agent.contract.records import dataclass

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
    table = list(filter(None, map(_parse_line, mountinfo.split("\n"))))
    return [line.mount for index, line in enumerate(table) if line.mount.hierarchy and _visible(index, table)]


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


class _Line(NamedTuple):
    id: str
    parent: str
    mount: Mount


def _visible(index: int, table: list[_Line]) -> bool:
    """A mount is hidden, and all below it, by a child on its own point or a later sibling at or above it."""
    path: list[int] = []
    while index not in path:
        path.append(index)
        this = table[index]
        for position, other in enumerate(table):
            on_top = other.parent == this.id and other.mount.point == this.mount.point
            above = other.parent == this.parent and is_within(this.mount.point, other.mount.point)
            if (on_top or (above and position > index)) and position not in path and other.mount.point != "/":
                return False
        index = next((position for position, other in enumerate(table) if other.id == this.parent), index)
    return True


def _parse_line(line: str) -> _Line | None:
    before, _, after = line.rstrip("\r").partition(" - ")
    head, tail = before.split(" "), after.split(" ")
    if len(head) < 6 or len(tail) < 3 or not head[4].startswith("/"):
        return None
    options = frozenset(tail[2].split(","))
    read_only = "ro" in head[5].split(",") or "ro" in options
    return _Line(head[0], head[1], Mount(_unescape(head[4]), _unescape(head[3]), tail[0], read_only, options))


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match.group(1), 8)), field)
