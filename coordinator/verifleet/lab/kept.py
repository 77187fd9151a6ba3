"""Guests that stay up between commands, for working in by hand. Runs never use them."""

import contextlib
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from verifleet.lab import cache, guests, locks, slots, storage, workdirs
from verifleet.lab.access import Guest
from verifleet.lab.boot import Started
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import LabError, Watch

_RECORD = "kept.json"


@dataclass(frozen=True)
class Kept:
    name: str
    guest: Guest
    failed_at: float | None = None  # if a run left it


@dataclass(frozen=True)
class _Record:
    name: str
    spec: GuestSpec
    port: int
    pid: int
    failed_at: float | None = None


def everyone() -> list[Kept]:
    """A host's guests in which a cell failed come first, the latest before the others."""
    found = []
    with storage.explained():
        for folder in workdirs.live():
            with contextlib.suppress(msgspec.DecodeError):
                record = msgspec.json.decode(storage.recall(folder / _RECORD), type=_Record)
                guest = Guest(record.spec, folder, record.port, record.pid)
                found.append(Kept(record.name, guest, record.failed_at))
    return sorted(found, key=lambda kept: (kept.name, -(kept.failed_at or 0)))


def find(name: str, spec: GuestSpec) -> Guest | None:
    """One that a run left may have had another kernel, through --kernel."""
    own = (kept for kept in everyone() if kept.name == name)
    return next((kept.guest for kept in own if kept.failed_at or kept.guest.spec == spec), None)


def require_room(specs: Sequence[GuestSpec]) -> None:
    with storage.explained():
        room, is_only = slots.memory_room(), len(specs) == 1 and not everyone()
    wanted = sum(slots.weight(spec).memory for spec in specs)
    if wanted > max(room, 0) and not is_only:
        raise LabError(
            f"This machine's memory has room for {max(room, 0)} MiB more of guests, not {wanted}",
            "Name fewer hosts, or stop some with `verifleet lab down`.",
        )


def up(name: str, spec: GuestSpec, watch: Watch) -> Guest:
    """The host's kept guest, started if it has none."""
    with storage.explained(), locks.locked(f"up-{cache.key(name)}", watch):
        if guest := find(name, spec):
            return guest
        with guests.started(spec, watch, idle=True, tied=False) as started:
            _keep(name, started, None)
            return started.guest


def keep_failed(name: str, started: Started) -> None:
    """For a guest that was started untied."""
    with storage.explained(), locks.locked("keeping", Watch()):
        require_room([started.guest.spec])
        slots.mark_idle(started.guest.folder, started.guest.spec)
        _keep(name, started, time.time())


def _keep(name: str, started: Started, failed_at: float | None) -> None:
    guest = started.guest
    record = _Record(name, guest.spec, guest.port, guest.pid, failed_at)
    storage.note(guest.folder / _RECORD, msgspec.json.encode(record).decode())
    started.machine.keep()


def down(guest: Guest) -> None:
    # Only QEMU holds the folder's lock, so while it is held the process id is still QEMU's.
    if workdirs.is_live(guest.folder):
        with contextlib.suppress(ProcessLookupError):
            os.kill(guest.pid, signal.SIGKILL)
    for _ in range(200):
        if not workdirs.is_live(guest.folder):
            break
        Watch().pause()
    workdirs.sweep(guest.folder)
