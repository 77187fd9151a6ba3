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
from dataclasses import dataclass, field
from typing import Any

from verifleet_agent.messages import Batch, Outcome, encode
from verifleet_agent.processes import Identity, boot_id


class Journal:
    def __init__(self, state_dir: str) -> None:
        self.folder = os.path.join(state_dir, "journal")
        os.makedirs(self.folder, 0o700, exist_ok=True)
        self.id = self._identity()

    def open(self, batch: str) -> Ledger:
        if not re.fullmatch(r"[0-9a-z-]{1,64}", batch):
            raise ValueError(f"{batch!r} is not a batch id")
        return Ledger(os.path.join(self.folder, f"{batch}.jsonl"))

    def _identity(self) -> str:
        # A symbolic link appears with its content or not at all, even when two agents race.
        path = os.path.join(self.folder, "id")
        with suppress(FileExistsError):
            os.symlink(os.urandom(16).hex(), path)
        return os.readlink(path)


@dataclass
class Entry:
    """What a ledger knows of one attempt."""

    probe: int
    boot: str | None  # the boot that accepted it; None after an orderly stop, which leaves no doubt
    started: bool = False
    process: Identity | None = None
    paths: list[str] = field(default_factory=list)
    cgroups: list[str] = field(default_factory=list)
    result: bytes | None = None

    @property
    def may_have_started(self) -> bool:
        return self.started or self.boot not in (None, boot_id())


class Ledger:
    """The journal of one batch."""

    def __init__(self, path: str) -> None:
        self.entries: dict[int, Entry] = {}
        self.confirmed = False
        self._path = path
        self._fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)

    def try_lock(self) -> bool:
        """Takes over the batch and reads what is known of it. False while another agent has it."""
        try:
            fcntl.flock(self._fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        whole = 0
        with open(self._path, "rb") as file, suppress(ValueError):
            for line in file:
                if not line.endswith(b"\n"):
                    break
                ((kind, body),) = json.loads(line).items()
                self._apply(kind, body, line)
                whole += len(line)
        os.ftruncate(self._fd, whole)  # a crash may have torn the last record
        return True

    def accept(self, batch: Batch) -> None:
        attempts = [job.attempt for job in batch.jobs]
        self._append("accepted", {"attempts": attempts, "probe": batch.probe, "boot": boot_id()})
        os.fsync(self._fd)

    def note_start(self, attempt: int, folder: str) -> None:
        self._append("started", {"attempt": attempt, "folder": folder})

    def note_cgroup(self, attempt: int, path: str) -> None:
        self._append("cgroup", {"attempt": attempt, "path": path})

    def note_process(self, attempt: int, process: Identity) -> None:
        self._append("process", {"attempt": attempt, **vars(process)})

    def note_result(self, outcome: Outcome) -> bytes:
        """Returns the record, which is also the message to send."""
        line = encode("result", outcome)
        self._write(line)
        self.entries[outcome.attempt].result = line
        return line

    def confirm(self) -> None:
        """Forgets the results, but not the batch: a late copy of it must start nothing."""
        # Overwritten before it is cut, so that no crash leaves an empty file, which would mean a new batch.
        line = encode("confirmed", True)
        with open(self._path, "r+b") as file:
            file.write(line)
            file.truncate()
        self.confirmed = True

    def close(self) -> None:
        if self.entries and not self.confirmed:
            with suppress(OSError):
                self._append("stopped", {"boot": boot_id()})
                os.fsync(self._fd)
        os.close(self._fd)

    def _append(self, kind: str, body: dict[str, Any]) -> None:
        line = encode(kind, body)
        self._write(line)
        self._apply(kind, body, line)

    def _write(self, line: bytes) -> None:
        while line:
            line = line[os.write(self._fd, line) :]

    def _apply(self, kind: str, body: Any, line: bytes) -> None:
        if self.confirmed or kind == "confirmed":
            self.confirmed = True
        elif kind == "accepted":
            for attempt in body["attempts"]:
                entry = self.entries.get(attempt)
                if entry is None or (entry.boot in (None, body["boot"]) and not entry.started):
                    self.entries[attempt] = Entry(body["probe"], body["boot"])
        elif kind == "stopped":
            for entry in self.entries.values():
                if entry.boot == body["boot"]:
                    entry.boot = None
        elif kind == "started":
            self.entries[body["attempt"]].started = True
            self.entries[body["attempt"]].paths.append(body["folder"])
        elif kind == "cgroup":
            self.entries[body["attempt"]].cgroups.append(body["path"])
        elif kind == "process":
            self.entries[body["attempt"]].process = Identity(body["boot"], body["pid"], body["start"])
        elif kind == "result":
            self.entries[body["attempt"]].result = line
