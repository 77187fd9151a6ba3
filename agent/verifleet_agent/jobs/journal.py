"""The host's memory of what it accepted, started and finished, so that nothing is lost or run twice.

One append-only file for each batch, in the line format of `messages`. Whoever holds its lock runs the
batch. Acceptance is synced once; later records survive a killed agent, but perhaps not a reboot.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
from contextlib import suppress
from typing import Any

from verifleet_agent.contract.messages import Batch, Outcome, encode
from verifleet_agent.contract.records import dataclass, field
from verifleet_agent.system.processes import Identity, boot_id, identify

_SUFFIX = ".jsonl"
_BATCH = "[0-9a-z-]{1,64}"
_CONFIRMED = encode("confirmed", True)
_TAIL_BYTES = 128
_RESERVE = "reserve"
_RESERVE_BYTES = 64 << 10


class Journal:
    def __init__(self, state_dir: str) -> None:
        self.folder = os.path.join(state_dir, "journal")
        os.makedirs(self.folder, 0o700, exist_ok=True)
        self.id = self._identity()
        self.place = f"{os.path.normpath(state_dir)!a}, as user {os.geteuid()}"

    def open(self, batch: str) -> Ledger:
        if not re.fullmatch(_BATCH, batch):
            raise ValueError(f"{batch!r} is not a batch id")
        return Ledger(self._path(batch))

    def reserve_room(self) -> None:
        """Sets space aside, which a result takes if its verifier has filled the disk."""
        _reserve_room(self.folder)

    def unreleased(self) -> list[str]:
        """The batches whose agents are still at work, or died at it."""
        return [batch for batch, size in self._sizes().items() if not self._at_rest(batch, size)]

    def confirmed_files(self) -> list[str]:
        return [self._path(batch) for batch, size in self._sizes().items() if size == len(_CONFIRMED)]

    def _path(self, batch: str) -> str:
        return os.path.join(self.folder, batch + _SUFFIX)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        for name in os.listdir(self.folder):
            batch, suffix = os.path.splitext(name)
            if suffix == _SUFFIX and re.fullmatch(_BATCH, batch):
                with suppress(OSError):
                    sizes[batch] = os.stat(self._path(batch)).st_size
        return sizes

    def _at_rest(self, batch: str, size: int) -> bool:
        if size <= len(_CONFIRMED):
            return True
        with suppress(OSError), open(self._path(batch), "rb") as file:
            file.seek(max(size - _TAIL_BYTES, 0))
            return bool(re.search(rb'\n{"stopped":.*\n\Z', file.read(_TAIL_BYTES)))
        return True

    def _identity(self) -> str:
        # A symbolic link appears with its content or not at all, even when two agents race.
        path = os.path.join(self.folder, "id")
        with suppress(FileExistsError):
            os.symlink(os.urandom(16).hex(), path)
        return os.readlink(path)


@dataclass
class JobRecord:
    """What a ledger knows of one attempt."""

    probe: int
    boot: str | None  # the boot that accepted it; None after an orderly stop, which leaves no doubt
    started: bool = False
    taint: int | None = None  # the kernel's, when it started
    process: Identity | None = None
    paths: list[str] = field(default_factory=list)
    cgroups: list[str] = field(default_factory=list)
    result: bytes | None = None

    @property
    def may_have_started(self) -> bool:
        return self.started or self.boot not in (None, boot_id())


class Ledger:
    """The journal of one batch. Only the holder of its lock may write to it."""

    def __init__(self, path: str) -> None:
        self.entries: dict[int, JobRecord] = {}
        self.folders: list[str] = []  # working copies, which serve several jobs
        self.confirmed = False
        self.damaged = False  # a record cannot be read, and may have been a start
        self._path = path
        self._fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._known_bytes = 0
        self._took_the_reserve = False
        self._agent = identify(os.getpid())

    def try_lock(self) -> bool:
        """Takes over the batch and reads what is known of it. False while another agent has it."""
        try:
            fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        with open(os.dup(self._fd), "rb") as file:
            file.seek(0)
            self.confirmed = file.read(len(_CONFIRMED)) == _CONFIRMED
            if self.confirmed:
                self.entries.clear()
                self._known_bytes = len(_CONFIRMED)
            else:
                file.seek(self._known_bytes)
                for line in file:
                    if line.endswith(b"\n"):
                        self._replay(line)
        os.ftruncate(self._fd, self._known_bytes)  # a crash may have torn the last record
        return True

    def holder(self) -> Identity | None:
        """The agent that last accepted the batch. This needs no lock."""
        found = None
        with suppress(OSError, ValueError, KeyError, TypeError), open(self._path, "rb") as file:
            for line in file:
                if line.startswith(b'{"accepted":'):
                    found = Identity(**json.loads(line)["accepted"]["agent"])
        return found

    def accept(self, batch: Batch) -> None:
        is_new = not self._known_bytes
        attempts = [job.attempt for job in batch.jobs]
        self._append(
            "accepted", {"attempts": attempts, "probe": batch.probe, "boot": boot_id(), "agent": self._agent}
        )
        os.fsync(self._fd)
        if is_new:
            _sync_folder(os.path.dirname(self._path))

    def note_start(self, attempt: int, folder: str, taint: int | None = None) -> None:
        if self._took_the_reserve:
            self._took_the_reserve = not _reserve_room(os.path.dirname(self._path))
        self._append("started", {"attempt": attempt, "folder": folder, "taint": taint})

    def note_folder(self, path: str) -> None:
        self._append("folder", {"path": path})

    def note_cgroup(self, attempt: int, path: str) -> None:
        self._append("cgroup", {"attempt": attempt, "path": path})

    def note_process(self, attempt: int, process: Identity) -> None:
        self._append("process", {"attempt": attempt, **vars(process)})

    def note_result(self, outcome: Outcome) -> bytes:
        """Returns the record, which is also the message to send, even if there was no room to keep it."""
        line = encode("result", outcome)
        try:
            self._write(line)
        except OSError:
            self._took_the_reserve = True
            with suppress(OSError):
                os.unlink(os.path.join(os.path.dirname(self._path), _RESERVE))
                self._write(line)
        self.entries[outcome.attempt].result = line
        return line

    def confirm(self) -> None:
        """Forgets the results, but not the batch: a late copy of it must start nothing."""
        # Overwritten before it is cut, so that no crash leaves an empty file, which would mean a new batch.
        with open(self._path, "r+b") as file:
            file.write(_CONFIRMED)
            file.truncate()
        self.confirmed = True
        self.entries.clear()

    def release(self) -> None:
        """Gives up the lock. Unless a job was left half done, it notes that the rest never started."""
        waiting = [entry for entry in self.entries.values() if entry.result is None]
        if self.entries and not any(entry.started for entry in waiting):
            with suppress(OSError):
                self._append("stopped", {"boot": boot_id()})
                if waiting:
                    os.fsync(self._fd)
        fcntl.flock(self._fd, fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._fd)

    def _append(self, kind: str, body: dict[str, Any]) -> None:
        line = encode(kind, body)
        self._write(line)
        self._apply(kind, body, line)

    def _write(self, line: bytes) -> None:
        rest = line
        try:
            while rest:
                rest = rest[os.write(self._fd, rest) :]
        except OSError:
            os.ftruncate(self._fd, self._known_bytes)  # half a record would spoil the next one
            raise
        self._known_bytes += len(line)

    def _replay(self, line: bytes) -> None:
        self._known_bytes += len(line)
        try:
            ((kind, body),) = json.loads(line).items()
            self._apply(kind, body, line)
        except (ValueError, KeyError, TypeError, AttributeError):
            self.damaged = True

    def _apply(self, kind: str, body: Any, line: bytes) -> None:
        if kind == "accepted":
            for attempt in body["attempts"]:
                entry = self.entries.setdefault(attempt, JobRecord(body["probe"], body["boot"]))
                if entry.boot in (None, body["boot"]) and not entry.started:
                    entry.probe, entry.boot = body["probe"], body["boot"]
        elif kind == "stopped":
            for entry in self.entries.values():
                if entry.boot == body["boot"]:
                    entry.boot = None
        elif kind == "started":
            self.entries[body["attempt"]].started = True
            self.entries[body["attempt"]].taint = body.get("taint")
            self.entries[body["attempt"]].paths.append(body["folder"])
        elif kind == "folder":
            self.folders.append(body["path"])
        elif kind == "cgroup":
            self.entries[body["attempt"]].cgroups.append(body["path"])
        elif kind == "process":
            self.entries[body["attempt"]].process = Identity(body["boot"], body["pid"], body["start"])
        elif kind == "result":
            self.entries[body["attempt"]].result = line


def _reserve_room(folder: str) -> bool:
    with suppress(OSError), open(os.path.join(folder, _RESERVE), "ab") as file:
        if file.tell() < _RESERVE_BYTES:
            os.posix_fallocate(file.fileno(), 0, _RESERVE_BYTES)
        return True
    return False


def _sync_folder(folder: str) -> None:
    """A new file's name is not synced with its content."""
    with suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
