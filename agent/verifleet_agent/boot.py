"""The first code that a host runs. It arrives as text, fetches the agent if it is not cached, and starts it.

It must import nothing of the agent, and little else: every connection pays for it.
"""

from __future__ import annotations

import binascii
import gc
import os
import stat
import sys

CACHED, SEND, NOWHERE = "cached", "send", "nowhere"
CHECKSUM_BYTES = 8
_PACKAGE = "verifleet_agent"


def start(digest: str, state_dir: str | None) -> None:
    if state := load(digest, state_dir):
        sys.modules[f"{_PACKAGE}.session"].serve(state)


def load(digest: str, state_dir: str | None) -> str | None:
    """Imports the agent, and returns its state folder."""
    state = next(filter(is_private, [state_dir] if state_dir else state_candidates()), None)
    if state is None:
        _say(NOWHERE)
        return None
    bundle = os.path.join(state, f"agent-{digest}.zip")
    if _is_whole(bundle):
        _say(CACHED)
    else:
        _say(SEND)
        _receive(bundle)
    if bundle not in sys.path:
        # A lab guest is saved with the agent of that day imported.
        for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
            del sys.modules[name]
        sys.path.insert(0, bundle)
    gc.disable()  # imports make many objects and no garbage
    __import__(f"{_PACKAGE}.session")
    gc.freeze()
    gc.enable()
    return state


def state_candidates() -> list[str]:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    shared = (os.environ.get("TMPDIR", ""), "/var/tmp", "/tmp", "/dev/shm")
    return [os.path.join(home, "verifleet", "agent")] + [
        os.path.join(folder, f"verifleet-{os.geteuid()}") for folder in shared if os.path.isdir(folder)
    ]


def is_private(folder: str) -> bool:
    """Makes the folder if need be. Code is loaded from it, so nobody else may be able to write there."""
    nearest = folder
    while os.path.isabs(nearest) and not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    try:
        # Under sudo the home may still be the caller's, who could then swap the folder for another.
        if not os.path.isabs(folder) or os.stat(nearest).st_uid not in (0, os.geteuid()):
            return False
        os.makedirs(folder, 0o700, exist_ok=True)
        info = os.lstat(folder)
    except OSError:
        return False
    ours = stat.S_ISDIR(info.st_mode) and info.st_uid == os.geteuid() and not info.st_mode & 0o022
    return ours and os.access(folder, os.W_OK)


def checksum(archive: bytes) -> bytes:
    """Kept as the archive's comment, because zipimport itself checks nothing."""
    return b"%08x" % binascii.crc32(archive[:-CHECKSUM_BYTES])


def _is_whole(bundle: str) -> bool:
    try:
        os.utime(bundle)  # in use, so not to be pruned
        with open(bundle, "rb") as file:
            archive = file.read()
    except OSError:
        return False
    return archive.endswith(checksum(archive))


def _receive(bundle: str) -> None:
    archive = sys.stdin.buffer.read(int(sys.stdin.buffer.readline() or 0))
    if not archive.endswith(checksum(archive)):
        sys.exit(0)  # the link dropped
    partial = f"{bundle}.{os.urandom(4).hex()}"
    try:
        with open(partial, "wb") as file:
            file.write(archive)
        os.replace(partial, bundle)
    finally:
        if os.path.exists(partial):  # it would keep the last of a full disk
            os.unlink(partial)


def _say(word: str) -> None:
    os.write(1, f'\x1e{{"boot":"{word}"}}\n'.encode())
