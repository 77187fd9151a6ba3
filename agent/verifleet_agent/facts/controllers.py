"""Where each controller lives, why it cannot be used, and where a scratch cgroup with it could come from."""

from __future__ import annotations

from verifleet_agent.contract.conditions import version_parts
from verifleet_agent.contract.facts import CORE, ONLY_ON_V1, PROGRAM, SOURCES
from verifleet_agent.contract.messages import Settings
from verifleet_agent.contract.verdicts import Cause
from verifleet_agent.facts.collect import SYSTEMD_MARK
from verifleet_agent.facts.mounts import V1_NAMES, Place, is_within
from verifleet_agent.facts.snapshot import MOUNTINFO, Gap, Snapshot

_WORKS_IN_THREADED = ("cpu", "cpuset", "pids", CORE)
_DELEGATED_ON_V1 = ("memory", "cpu", "pids", "io")
_UNKNOWN_TO_SYSTEMD = ("hugetlb", "misc")
# From 6.12 these can be built without v1 code, and /proc/cgroups may then leave them out.
_MAY_LACK_A_ROW = ("memory", "cpuset")


def locate(snapshot: Snapshot, controller: str) -> Place | None:
    unified = snapshot.unified
    if unified and _offers(snapshot, unified.top, controller):
        return unified
    return snapshot.legacy(controller)


def cause(snapshot: Snapshot, controller: str, place: Place | None) -> Cause | None:
    """Why no child cgroup made by this login could use the controller as things stand."""
    if place is None:
        return _why_missing(snapshot, controller)
    if place.mount.hierarchy == "v2":
        if _threaded(snapshot, place.lineage[0], controller):
            return Cause.THREADED
        if not _reaches_login(snapshot, place, controller):
            return Cause.NOT_DELEGATED
    if place.mount.read_only:
        return Cause.READ_ONLY
    if not any(_may_write(snapshot, place, directory) for directory in place.lineage):
        return Cause.NOT_DELEGATED
    if _occupied(snapshot, place, controller):
        return Cause.OCCUPIED
    return None


def sources(snapshot: Snapshot, controller: str, place: Place | None, settings: Settings) -> list[str]:
    """The sources that would yield a scratch cgroup with this controller, were scratch allowed."""
    if place is None or place.mount.read_only:
        return []

    def usable(directory: str | None) -> bool:
        return (
            directory is not None
            and directory in snapshot.directories
            and _may_write(snapshot, place, directory)
            and (place.mount.hierarchy == "v1" or _offers(snapshot, directory, controller))
            and not _threaded(snapshot, directory, controller)
        )

    parent = snapshot.parent_directory(place, settings.cgroup_parent) if settings.cgroup_parent else None
    offered = (
        usable(parent),
        _systemd_delegates(snapshot, place, controller),
        settings.disposable and usable(place.top),
    )
    return [source for source, works in zip(SOURCES, offered) if works]


def disabled_at_boot(snapshot: Snapshot) -> list[str] | None:
    words = snapshot.words("/proc/cmdline")
    if words is None:
        return None
    names: set[str] = set()
    for word in words[: words.index("--")] if "--" in words else words:
        key, _, value = word.replace('"', "").partition("=")
        if key.replace("-", "_") == "cgroup_disable":
            names.update(filter(None, value.split(",")))
    return sorted(names)


def is_real_root(snapshot: Snapshot, place: Place) -> bool:
    """A container's view starts at an ordinary cgroup, which has files that the real root never has."""
    top = snapshot.directories.get(place.top)
    return place.mount.root == "/" and not (top and top.names & {"cgroup.type", "cgroup.events"})


def has_user_manager(snapshot: Snapshot) -> bool:
    return snapshot.exists(SYSTEMD_MARK) and snapshot.exists(f"/run/user/{snapshot.uid}/bus")


def _why_missing(snapshot: Snapshot, controller: str) -> Cause | None:
    """None where the files that would tell were not seen."""
    unified = snapshot.unified
    names = {controller, V1_NAMES.get(controller, controller)}
    table = snapshot.text("/proc/cgroups")
    row = next((r for r in map(str.split, (table or "").split("\n")) if len(r) == 4 and r[0] in names), None)
    filesystems = snapshot.words("/proc/filesystems")

    if filesystems and ("cgroup2" if controller == CORE else "cgroup") not in filesystems:
        return Cause.NOT_BUILT
    if (row and row[3] == "0") or (not row and names & set(disabled_at_boot(snapshot) or ())):
        return Cause.DISABLED_AT_BOOT
    if table and not row and controller != CORE and not _may_lack_a_row(snapshot, controller):
        return Cause.NOT_BUILT
    gap = snapshot.gap(MOUNTINFO) or (snapshot.gap(unified.top, "cgroup.controllers") if unified else None)
    if gap:
        return Cause.NO_PRIVILEGE if gap is Gap.UNREADABLE else None
    if unified is None or controller in ONLY_ON_V1:
        return Cause.NOT_MOUNTED
    if (row and row[1] != "0") or names & set(snapshot.memberships):
        return Cause.HELD_BY_V1
    if names & set(disabled_at_boot(snapshot) or ()):
        return Cause.DISABLED_AT_BOOT
    if is_real_root(snapshot, unified):
        return Cause.NOT_BUILT
    return Cause.THREADED if _kind(snapshot, unified.top) == "threaded" else Cause.NOT_DELEGATED


def _may_lack_a_row(snapshot: Snapshot, controller: str) -> bool:
    version = version_parts(snapshot.text("/proc/sys/kernel/osrelease") or "")
    # Vendors backport, so a container's view of an older release proves nothing either.
    partial_view = snapshot.unified is not None and not is_real_root(snapshot, snapshot.unified)
    return controller in _MAY_LACK_A_ROW and (not version or version >= (6, 12) or partial_view)


def _offers(snapshot: Snapshot, directory: str, controller: str) -> bool:
    return controller == CORE or controller in (snapshot.words(directory, "cgroup.controllers") or ())


def _passes_on(snapshot: Snapshot, directory: str, controller: str) -> bool:
    return controller == CORE or controller in (snapshot.words(directory, "cgroup.subtree_control") or ())


def _kind(snapshot: Snapshot, directory: str) -> str:
    return (snapshot.text(directory, "cgroup.type") or "").strip() or "domain"


def _threaded(snapshot: Snapshot, directory: str, controller: str) -> bool:
    kind = _kind(snapshot, directory)
    return kind == "domain invalid" or (kind != "domain" and controller not in _WORKS_IN_THREADED)


def _may_write(snapshot: Snapshot, place: Place, directory: str) -> bool:
    seen = snapshot.directories.get(directory)
    if seen and seen.writable is not None:
        return seen.writable
    return not snapshot.uid or (
        place.mount.hierarchy == "v2" and is_within(directory, snapshot.user_manager(place))
    )


def _reaches_login(snapshot: Snapshot, place: Place, controller: str) -> bool:
    """Whether the controller comes down to the own cgroup, or to a new child of an ancestor."""
    own, *ancestors = place.lineage
    return (
        snapshot.gap(own, "cgroup.controllers") is not None
        or _offers(snapshot, own, controller)
        or any(_may_write(snapshot, place, d) and _passes_on(snapshot, d, controller) for d in ancestors)
    )


def _occupied(snapshot: Snapshot, place: Place, controller: str) -> bool:
    if place.mount.hierarchy != "v2" or is_real_root(snapshot, place):
        return False
    has_processes = place.own == place.top or bool(snapshot.words(place.top, "cgroup.procs"))
    return has_processes and not _passes_on(snapshot, place.top, controller)


def _systemd_delegates(snapshot: Snapshot, place: Place, controller: str) -> bool:
    if not snapshot.exists(SYSTEMD_MARK) or snapshot.live.get(PROGRAM + "systemd-run") is False:
        return False
    if controller in _UNKNOWN_TO_SYSTEMD:
        return False
    if place.mount.hierarchy == "v1":
        return snapshot.uid == 0 and controller in _DELEGATED_ON_V1
    if snapshot.uid == 0:
        # On a hybrid host systemd hands on no controller of the cgroup2 tree.
        return controller == CORE or place.top == "/sys/fs/cgroup"
    manager = snapshot.user_manager(place)
    return (
        has_user_manager(snapshot)
        and manager in snapshot.directories
        and _offers(snapshot, manager, controller)
    )
