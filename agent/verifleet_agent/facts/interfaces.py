"""The `has.FILE` facts: which interface files a non-root cgroup offers."""

from __future__ import annotations

import posixpath
import stat
from typing import Iterable

from verifleet_agent.contract.facts import CORE, HAS, INTERFACES, PEAK_RESET, interface
from verifleet_agent.facts.collect import PRESSURE
from verifleet_agent.facts.controllers import is_real_root
from verifleet_agent.facts.mounts import V1_NAMES, Place, is_within
from verifleet_agent.facts.snapshot import Snapshot


def interfaces(
    snapshot: Snapshot, places: dict[str, Place | None], asked: Iterable[str]
) -> dict[str, bool | None]:
    witnesses = {name: _witnesses(snapshot, name, place) for name, place in places.items() if place}
    found: dict[str, bool | None] = {}
    for name, file in INTERFACES.items():
        place, seen = places[str(file.controller)], witnesses.get(str(file.controller))
        if not place or place.mount.hierarchy != file.hierarchy or not seen:
            found[name] = None
        elif name.endswith(".pressure") and snapshot.live and snapshot.gap(PRESSURE):
            found[name] = False  # with PSI off, kernels before 6.1 show the files and refuse to read them
        else:
            found[name] = any(name in snapshot.directories[d].names for d in seen)
    if found["memory.peak"]:
        found[PEAK_RESET] = _peak_is_writable(snapshot, witnesses["memory"])
    for name in {fact[len(HAS) :] for fact in asked if fact.startswith(HAS)}.difference(INTERFACES):
        is_shown = any(name in directory.names for directory in snapshot.directories.values())
        if is_shown or witnesses.get(str(interface(name).controller)):
            found[name] = is_shown
    return {HAS + name: value for name, value in found.items()}


def _witnesses(snapshot: Snapshot, controller: str, place: Place) -> list[str]:
    """Cgroups that show this controller's files, so that a file missing from them is really missing."""
    here = controller, place.mount.hierarchy
    own_files = {name for name, file in INTERFACES.items() if (file.controller, file.hierarchy) == here}
    real_root = place.top if place.mount.hierarchy == "v2" and is_real_root(snapshot, place) else None

    def shows(names: frozenset[str]) -> bool:
        if controller == CORE:
            return "cgroup.procs" in names
        # v1 keeps the freezer's files out of its root, and that root shows none of them.
        if own_files:
            return bool(names & own_files)
        return any(name.startswith(f"{V1_NAMES.get(controller, controller)}.") for name in names)

    return [
        path
        for path, directory in snapshot.directories.items()
        if is_within(path, place.top) and path != real_root and shows(directory.names)
    ]


def _peak_is_writable(snapshot: Snapshot, witnesses: list[str]) -> bool | None:
    """The kernel gives memory.peak a write bit when it can be reset. A copy may have lost the modes."""
    for directory in witnesses:
        modes = [
            snapshot.modes.get(posixpath.join(directory, name))
            for name in ("cgroup.controllers", "memory.max", "memory.peak")
        ]
        writable = [bool(mode & stat.S_IWUSR) for mode in modes if mode is not None]
        if len(writable) == 3 and writable[:2] == [False, True]:
            return writable[2]
    return None
