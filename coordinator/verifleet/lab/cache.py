"""Folders named by a digest of what they were made from, which appear whole or not at all."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from verifleet.errors import VerifleetError
from verifleet.lab import locks, storage
from verifleet.lab.watch import Interrupted, Watch

_MANIFEST = "manifest.json"

# The last failure to build each entry, so that the threads queued behind it do not each repeat it.
_failures: dict[Path, tuple[float, VerifleetError]] = {}


@dataclass(frozen=True)
class _File:
    size: int
    mtime_ns: int
    sha256: str


@dataclass(frozen=True)
class _Manifest:
    label: str
    files: dict[str, _File]


@dataclass(frozen=True)
class Entry:
    path: Path
    label: str  # for people; a kernel's is its release
    digest: str  # of the files, for the keys of whatever is made from them


def key(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:20]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def lookup(path: Path) -> Entry | None:
    """The entry at `path`, unless it is absent or damaged. Only files that were touched are read."""
    try:
        manifest = msgspec.json.decode((path / _MANIFEST).read_bytes(), type=_Manifest)
        for name, recorded in manifest.files.items():
            stat = (path / name).stat()
            if stat.st_size != recorded.size:
                return None
            if stat.st_mtime_ns != recorded.mtime_ns:
                if sha256(path / name) != recorded.sha256:
                    return None
                os.utime(path / name, ns=(stat.st_atime_ns, recorded.mtime_ns))  # a copy is read only once
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, msgspec.DecodeError, UnicodeError):
        return None
    digests = {name: file.sha256 for name, file in manifest.files.items()}
    return Entry(path, manifest.label, key(digests)) if digests else None


def files(entry: Entry) -> list[Path]:
    return [path for path in entry.path.iterdir() if path.name != _MANIFEST]


def discard_if_rotten(entry: Entry) -> bool:
    """Read every byte of an entry that is under suspicion. True if it had changed, and is now gone."""
    if key({file.name: sha256(file) for file in files(entry)}) == entry.digest:
        return False
    discard(entry)
    return True


def discard(entry: Entry) -> None:
    """Have the next caller rebuild it, unless another has done so already."""
    if lookup(entry.path) == entry:
        (entry.path / _MANIFEST).unlink(missing_ok=True)


def ensure(path: Path, what: str, build: Callable[[Path], str], watch: Watch) -> Entry:
    """The entry at `path`. If need be, `build` fills an empty folder with files and returns their label."""
    if entry := lookup(path):
        return entry
    asked = time.monotonic()
    with locks.locked(f"{path.parent.name}-{path.name}", watch, waiting=f"waiting for {what}"):
        if entry := lookup(path):
            return entry
        if path in _failures and _failures[path][0] > asked:
            raise _failures[path][1]
        watch.say(f"{'repairing' if path.exists() else 'preparing'} {what}")
        staging = path.with_suffix(".part")
        try:
            storage.remove(staging)
            staging.mkdir()
            label = build(staging)
            digest = _seal(staging, label)
            storage.remove(path)
            staging.rename(path)
        except VerifleetError as error:
            if not isinstance(error, Interrupted):
                _failures[path] = (time.monotonic(), error)
            raise
        finally:
            storage.remove(staging)
        return Entry(path, label, digest)


def _seal(staging: Path, label: str) -> str:
    files = {}
    for path in staging.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
        stat = path.stat()
        files[path.name] = _File(stat.st_size, stat.st_mtime_ns, sha256(path))
    (staging / _MANIFEST).write_bytes(msgspec.json.encode(_Manifest(label, files)))
    return key({name: file.sha256 for name, file in files.items()})
