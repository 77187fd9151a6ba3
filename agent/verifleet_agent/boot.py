"""The first code that a host runs. It arrives as text, fetches the agent if it is not cached, and starts it.

It must import nothing of the agent, and little else: every connection pays for it.
"""

from __future__ import annotations

import binascii
import fcntl
import gc
import marshal
import os
import stat
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import MAGIC_NUMBER
from types import ModuleType

CACHED, SEND, NOWHERE = "cached", "send", "nowhere"
VERIFIERS = "verifleet_agent/verifiers/"
_PACKAGE = "verifleet_agent"
_MARSHAL_VERSION = 4  # which every Python reads
_CHECKSUM_BYTES = 8
_SET_PIPE_SIZE = 1031  # F_SETPIPE_SZ, which Python 3.8 has no name for


def start(digest: str, state_dir: str | None) -> None:
    with suppress(OSError):  # with the usual 64 KiB, a transfer waits for every write to the disk
        fcntl.fcntl(0, _SET_PIPE_SIZE, 1 << 20)
    if state := load(digest, state_dir):
        sys.modules[f"{_PACKAGE}.session"].serve(state)


def load(digest: str, state_dir: str | None) -> str | None:
    """Imports the agent, and returns its state folder."""
    state = next(filter(is_private, [state_dir] if state_dir else state_candidates()), None)
    if state is None:
        _say(NOWHERE)
        return None
    gc.disable()  # imports make many objects and no garbage
    if getattr(sys.meta_path[0], "digest", None) == digest:
        _say(CACHED)
    else:
        bundle = _fetch(os.path.join(state, f"agent-{digest}-{MAGIC_NUMBER.hex()}.bundle"))
        # A lab guest is saved with the agent of that day imported.
        for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
            del sys.modules[name]
        sys.meta_path.insert(0, _Importer(digest, *marshal.loads(bundle)[1:]))
    __import__(f"{_PACKAGE}.session")
    gc.freeze()
    gc.enable()
    return state


class _Importer:
    """From memory, in half the time that `zipimport` takes."""

    def __init__(self, digest: str, sources: dict[str, bytes], compiled: dict[str, bytes]) -> None:
        self.digest, self._sources, self._compiled = digest, sources, compiled

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not (path := self._path(name)):
            return None
        # The base class of loaders is slow to import.
        return ModuleSpec(name, self, origin=path, is_package="/__init__." in path)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = self._path(module.__name__)
        exec(marshal.loads(self._compiled.get(path) or bytecode(path, self._sources[path])), vars(module))

    def get_source(self, name: str) -> str:
        """For tracebacks."""
        return self._sources[self._path(name)].decode()

    def _path(self, name: str) -> str:
        stem = name.replace(".", "/")
        return next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self._sources), "")


def pack(sources: dict[str, bytes], compiled: dict[str, bytes]) -> bytes:
    """The agent as it travels and is cached. `compiled` is this Python's bytecode for some of the paths."""
    body = marshal.dumps((MAGIC_NUMBER, sources, compiled), _MARSHAL_VERSION)
    return body + _checksum(body)


def is_verifier(path: str) -> bool:
    return path.startswith(VERIFIERS) and not path.rpartition("/")[2].startswith("_")


def bytecode(path: str, source: bytes) -> bytes:
    return marshal.dumps(compile(source, path, "exec", dont_inherit=True))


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


def _fetch(path: str) -> bytes:
    try:
        os.utime(path)  # in use, so not to be pruned
        with open(path, "rb") as file:
            bundle = file.read()
    except OSError:
        bundle = b""
    if _is_whole(bundle):
        _say(CACHED)
        return bundle
    _say(SEND)
    bundle = sys.stdin.buffer.read(int(sys.stdin.buffer.readline() or 0))
    if not _is_whole(bundle):
        sys.exit(0)  # the link dropped
    magic, sources, _ = marshal.loads(bundle)
    if magic != MAGIC_NUMBER:  # another Python than the coordinator's compiles once, not at every start
        bundle = pack(sources, {p: bytecode(p, c) for p, c in sources.items() if not is_verifier(p)})
    _keep(bundle, path)
    return bundle


def _is_whole(bundle: bytes) -> bool:
    return bundle.endswith(_checksum(memoryview(bundle)[:-_CHECKSUM_BYTES]))


def _checksum(body: bytes | memoryview) -> bytes:
    return b"%08x" % binascii.crc32(body)


def _keep(bundle: bytes, path: str) -> None:
    partial = f"{path}.{os.urandom(4).hex()}"
    try:
        with open(partial, "wb") as file:
            file.write(bundle)
        os.replace(partial, path)
    finally:
        if os.path.exists(partial):  # it would keep the last of a full disk
            os.unlink(partial)


def _say(word: str) -> None:
    os.write(1, f'\x1e{{"boot":"{word}"}}\n'.encode())
