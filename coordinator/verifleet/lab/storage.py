"""The folder in which the lab keeps what it has made, and the small files there."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from verifleet.lab.watch import LabError

MIB = 1 << 20
_MAKE_ROOM = "Free some space, run `verifleet lab prune`, or point VERIFLEET_LAB_CACHE at another disk."


def root() -> Path:
    return Path(
        os.environ.get("VERIFLEET_LAB_CACHE") or platformdirs.user_cache_path("verifleet") / "lab"
    ).absolute()


def folder(name: str) -> Path:
    root().mkdir(mode=0o700, parents=True, exist_ok=True)
    path = root() / name
    path.mkdir(mode=0o700, exist_ok=True)
    return path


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
