"""Scratch cgroups: the only place where the agent writes to cgroupfs, and the rules for taking one.

    BASE/verifleet-RANDOM/run        the verifier's own process
    BASE/verifleet-RANDOM/scratch    empty, and the verifier's to use

BASE is the host's `cgroup_parent`, a scope that systemd delegates, or the top of a disposable host.
"""

from __future__ import annotations

import fcntl
import os
import stat
import time
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Callable, Iterator, Sequence

from verifleet_agent.contract.facts import CORE, PEAK_RESET, V2_CONTROLLERS
from verifleet_agent.contract.messages import Settings
from verifleet_agent.contract.needs import ScratchPlan
from verifleet_agent.contract.records import dataclass
from verifleet_agent.facts.controllers import is_real_root, locate
from verifleet_agent.facts.snapshot import Snapshot
from verifleet_agent.system import cgroupfs

if TYPE_CHECKING:
    from verifleet_agent.scratch.delegation import Scope

PREFIX = "verifleet-"
_LOCK_FILES = ("/run/lock/verifleet.lock", "/tmp/verifleet.lock")


class ScratchRefused(Exception):
    """This source gave no usable cgroup, and no verifier was started."""


@dataclass(frozen=True)
class Lease:
    directory: str
    attach: Callable[[int, str], None] | None

    @property
    def scratch(self) -> str:
        return os.path.join(self.directory, "scratch")

    def admit(self, pid: int) -> None:
        """Moves the verifier in, since it may move its own loads only within a subtree that it owns."""
        leaf = os.path.join(self.directory, "run")
        with _refusing():
            try:
                cgroupfs.write(leaf, "cgroup.procs", pid)
            except PermissionError:
                if not self.attach:
                    raise
                self.attach(pid, leaf)

    def offers(self, interface: str) -> bool:
        if interface == PEAK_RESET:
            peak = os.path.join(self.scratch, "memory.peak")
            return os.path.exists(peak) and bool(os.stat(peak).st_mode & stat.S_IWUSR)
        return os.path.exists(os.path.join(self.scratch, interface))


class Scratchpad:
    """Hands out scratch cgroups on one host."""

    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self._snapshot = snapshot
        self._settings = settings
        self._scope: Scope | None = None

    def prepare(self) -> None:
        """On a disposable host, has the top pass every controller on. Once, so that order changes nothing."""
        place = self._snapshot.unified
        if not (self._settings.scratch and self._settings.disposable and place):
            return
        with suppress(OSError):  # a login that may not do this is told so by the cells that need it
            if not is_real_root(self._snapshot, place):
                _vacate(place.top)
            _pass_on(place.top, [], V2_CONTROLLERS)

    def lease(self, source: str, plan: ScratchPlan, note: Callable[[str], None], *, greedy: bool) -> Lease:
        """`note` hears of the directory before it exists. If `greedy`, it gets every controller on offer."""
        with _refusing():
            base = self._base(source, plan)
            directory = os.path.join(base, PREFIX + os.urandom(8).hex())
            required = [name for name in plan.controllers if name != CORE]
            optional = V2_CONTROLLERS if greedy else ()
            note(directory)
            try:
                os.mkdir(directory)
                if plan.hierarchy == "v2":
                    _pass_on(base, required, optional)
                    _pass_on(directory, required, optional)
                leaves = [os.path.join(directory, name) for name in ("run", "scratch")]
                for leaf in leaves:
                    os.mkdir(leaf)
                if plan.hierarchy == "v1" and "cpuset" in required:
                    for path in (directory, *leaves):
                        _inherit_cpuset(path)
            except OSError:
                cgroupfs.destroy(directory)
                raise
        return Lease(directory, self._scope.attach if self._scope and source == "systemd" else None)

    def _base(self, source: str, plan: ScratchPlan) -> str:
        place, *others = {locate(self._snapshot, name) for name in plan.controllers}
        if place is None or others:
            raise OSError(f"{' and '.join(plan.controllers)} are not mounted together")
        if source == "cgroup_parent":
            return str(self._snapshot.parent_directory(place, str(self._settings.cgroup_parent)))
        if source == "disposable":
            return place.top
        if self._scope is None:
            from verifleet_agent.scratch.delegation import Scope

            self._scope = Scope()
        return self._scope.directory(place.top, plan.hierarchy, plan.controllers[0])


@contextmanager
def machine_lock(give_up: Callable[[], bool]) -> Iterator[None]:
    """Keeps measurements on one machine apart. Best effort: containers have their own lock files."""
    fd = next((fd for fd in map(_open_lock, _LOCK_FILES) if fd is not None), None)
    try:
        while fd is not None and not give_up():
            with suppress(BlockingIOError):
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.05)
        yield
    finally:
        if fd is not None:
            os.close(fd)


def _open_lock(path: str) -> int | None:
    # O_CREAT is refused on another user's file in a sticky folder, so it is only the second try.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(OSError):
        return os.open(path, flags)
    with suppress(OSError):
        fd = os.open(path, flags | os.O_CREAT)
        os.fchmod(fd, 0o444)
        return fd
    return None


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScratchRefused(str(error)) from error


def _pass_on(directory: str, required: Sequence[str], optional: Sequence[str]) -> None:
    enabled = cgroupfs.read(directory, "cgroup.subtree_control").split()
    for name in dict.fromkeys((*required, *optional)):
        try:
            if name not in enabled:
                cgroupfs.write(directory, "cgroup.subtree_control", f"+{name}")
        except OSError:
            if name in required:
                raise


def _inherit_cpuset(directory: str) -> None:
    """A new v1 cpuset has no CPUs and no memory nodes, and admits nobody until it does."""
    for name in ("cpuset.cpus", "cpuset.mems"):
        cgroupfs.write(directory, name, cgroupfs.read(os.path.dirname(directory), name))
    cgroupfs.write(directory, "cgroup.clone_children", 1)


def _vacate(top: str) -> None:
    """Moves a container's processes to a child, since a cgroup that holds any cannot pass controllers on."""
    leaf = os.path.join(top, "init")
    for _ in range(10):  # they may fork meanwhile
        for pid in cgroupfs.members(top):
            os.makedirs(leaf, exist_ok=True)
            with suppress(ProcessLookupError):
                cgroupfs.write(leaf, "cgroup.procs", pid)
