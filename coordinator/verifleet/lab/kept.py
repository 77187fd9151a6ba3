"""Guests that stay up between commands, for working in by hand. Runs never use them."""

import contextlib
import os
import signal
from dataclasses import dataclass

import msgspec

from verifleet.lab import cache, guests, slots, workdirs
from verifleet.lab.access import Guest
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import LabError, Watch

_RECORD = "kept.json"


@dataclass(frozen=True)
class Kept:
    name: str
    guest: Guest


@dataclass(frozen=True)
class _Record:
    name: str
    spec: GuestSpec
    port: int
    pid: int


def everyone() -> list[Kept]:
    found = []
    with cache.explained():
        for folder in workdirs.live():
            with contextlib.suppress(msgspec.DecodeError):
                record = msgspec.json.decode(cache.recall(folder / _RECORD), type=_Record)
                found.append(Kept(record.name, Guest(record.spec, folder, record.port, record.pid)))
    return sorted(found, key=lambda kept: kept.name)


def find(name: str, spec: GuestSpec) -> Guest | None:
    return next((kept.guest for kept in everyone() if (kept.name, kept.guest.spec) == (name, spec)), None)


def require_room(count: int) -> None:
    with cache.explained():
        room = max(slots.memory_room(), 0 if everyone() else 1)
    if count > room:
        raise LabError(
            f"This machine's memory has room for {room} more guests, not {count}",
            "Name fewer hosts, or stop some with `verifleet lab down`.",
        )


def up(name: str, spec: GuestSpec, watch: Watch) -> Guest:
    """The host's kept guest, started if it has none."""
    with cache.explained(), cache.locked(f"up-{cache.key(name)}", watch):
        if guest := find(name, spec):
            return guest
        with guests.started(spec, watch, idle=True, tied=False) as started:
            guest = started.guest
            record = _Record(name, spec, guest.port, guest.pid)
            cache.note(guest.folder / _RECORD, msgspec.json.encode(record).decode())
            started.machine.keep()
            return guest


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
