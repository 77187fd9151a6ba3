"""Folders named by a digest of what they were made from, which appear whole or not at all."""

import errno
import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from verifleet.errors import VerifleetError
from verifleet.lab.watch import Interrupted, LabError, Watch

MIB = 1 << 20
_MANIFEST = "manifest.json"
_MAKE_ROOM = "Free some space, run `verifleet lab prune`, or point VERIFLEET_LAB_CACHE at another disk."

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


def root() -> Path:
    return Path(
        os.environ.get("VERIFLEET_LAB_CACHE") or platformdirs.user_cache_path("verifleet") / "lab"
    ).absolute()


def folder(name: str) -> Path:
    root().mkdir(mode=0o700, parents=True, exist_ok=True)
    path = root() / name
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def key(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:20]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_space(mebibytes: int) -> None:
    free = shutil.disk_usage(root()).free // MIB
    if free < mebibytes:
        raise LabError(
            f"The disk under {root()} has {free} MiB free, and the lab needs {mebibytes}", _MAKE_ROOM
        )


@contextmanager
def explained() -> Iterator[None]:
    """Word the file system's errors for the user."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise LabError(f"The disk under {root()} is full", _MAKE_ROOM) from error
        raise LabError(
            f"The lab cannot use {error.filename or root()}: {error.strerror or error}",
            "Check that path, or point VERIFLEET_LAB_CACHE at a folder you can write.",
        ) from error


def try_flock(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(name: str, watch: Watch, *, shared: bool = False, waiting: str = "") -> Iterator[None]:
    """Exclude other threads and other commands. The kernel lets go when the holder dies."""
    with (folder("locks") / name).open("a") as file:
        while not try_flock(file.fileno(), fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if waiting:
                watch.say(waiting)
                waiting = ""
            watch.pause()
        yield


@contextmanager
def in_use(watch: Watch) -> Iterator[None]:
    """Keep `lab prune` away from entries that have been looked up and are yet to be opened."""
    with explained(), locked("prune", watch, shared=True):
        yield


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
    with locked(f"{path.parent.name}-{path.name}", watch, waiting=f"waiting for {what}"):
        if entry := lookup(path):
            return entry
        if path in _failures and _failures[path][0] > asked:
            raise _failures[path][1]
        watch.say(f"{'repairing' if path.exists() else 'preparing'} {what}")
        staging = path.with_suffix(".part")
        try:
            remove(staging)
            staging.mkdir()
            label = build(staging)
            digest = _seal(staging, label)
            remove(path)
            staging.rename(path)
        except VerifleetError as error:
            if not isinstance(error, Interrupted):
                _failures[path] = (time.monotonic(), error)
            raise
        finally:
            remove(staging)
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


def note(path: Path, text: str) -> None:
    """Replace a small file in one step. The caller holds the lock that covers it."""
    draft = path.with_name(path.name + ".part")
    draft.write_text(text)
    draft.replace(path)


def recall(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except FileNotFoundError:
        return ""


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
