"""What collection saw, before anyone has drawn a conclusion from it."""

from __future__ import annotations

import posixpath
import re
from enum import Enum
from functools import cached_property

from verifleet_agent.contract.facts import Value
from verifleet_agent.contract.records import dataclass, field
from verifleet_agent.facts import mounts
from verifleet_agent.facts.mounts import Mount, Place

MOUNTINFO = "/proc/self/mountinfo"


class Gap(Enum):
    """Why there is no text. An empty file is neither of these: its text is ""."""

    ABSENT = "absent"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Directory:
    names: frozenset[str]
    writable: bool | None  # None in a copied tree, which has lost its owners


@dataclass
class Snapshot:
    files: dict[str, str | Gap] = field(default_factory=dict)
    directories: dict[str, Directory] = field(default_factory=dict)
    modes: dict[str, int] = field(default_factory=dict)
    kernel_notes: bytes = b""  # /sys/kernel/notes, which is not text
    kernel_config: str | None = None
    systemd_libraries: list[str] = field(default_factory=list)
    # What only a running host can tell, such as its programs, architecture and Python.
    live: dict[str, Value] = field(default_factory=dict)

    def text(self, *path: str) -> str | None:
        content = self.files.get(posixpath.join(*path))
        return content if isinstance(content, str) else None

    def words(self, *path: str) -> list[str] | None:
        content = self.text(*path)
        return None if content is None else content.split()

    def gap(self, *path: str) -> Gap | None:
        content = self.files.get(posixpath.join(*path), Gap.ABSENT)
        return content if isinstance(content, Gap) else None

    def exists(self, *path: str) -> bool:
        return posixpath.join(*path) in self.modes or self.gap(*path) is not Gap.ABSENT

    @cached_property
    def mounts(self) -> list[Mount]:
        return mounts.cgroup_mounts(self.text(MOUNTINFO) or "")

    @cached_property
    def memberships(self) -> dict[str, str]:
        return mounts.memberships(self.text("/proc/self/cgroup") or "")

    @cached_property
    def unified(self) -> Place | None:
        return mounts.place([m for m in self.mounts if m.hierarchy == "v2"], self.memberships.get(""))

    def legacy(self, controller: str) -> Place | None:
        cgroup = self.memberships.get(mounts.V1_NAMES.get(controller, controller))
        return mounts.place([m for m in self.mounts if m.holds(controller)], cgroup)

    @cached_property
    def uid(self) -> int | None:
        """The effective user id."""
        match = re.search(r"^Uid:\s+[0-9]+\s+([0-9]{1,10})", self.text("/proc/self/status") or "", re.M)
        return int(match.group(1)) if match else None

    def user_manager(self, place: Place) -> str:
        """Where systemd would keep this login's own manager."""
        return posixpath.join(place.top, f"user.slice/user-{self.uid}.slice/user@{self.uid}.service")

    def parent_directory(self, place: Place, cgroup_parent: str) -> str | None:
        """The setting may name a directory under one mount, or a cgroup that is sought in each."""
        path = posixpath.normpath("/" + cgroup_parent.lstrip("/"))
        if any(mounts.is_within(path, mount.point) for mount in self.mounts):
            return path if mounts.is_within(path, place.top) else None
        return posixpath.normpath(place.top + path)
