"""The agent's source, its digests, and the bundle in which it is sent."""

import hashlib
import marshal
import os
import threading
from contextlib import suppress
from functools import cache
from glob import glob
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType

import verifleet_agent
from verifleet_agent import boot

_WORKER = "verifleet_agent/worker/"
_TOP = Path(verifleet_agent.__file__).parents[1]
_building = threading.Lock()


@cache
def sources() -> dict[str, bytes]:
    """By their paths in the bundle. The Celery worker is installed on its host, and never sent."""
    found = glob("verifleet_agent/**/*.py", root_dir=_TOP, recursive=True)
    paths = sorted(found, key=lambda path: path.split("/"))
    return {path: (_TOP / path).read_bytes() for path in paths if not path.startswith(_WORKER)}


@cache
def digest(prefix: str = "") -> str:
    """Of the sources whose paths start with `prefix`."""
    chosen = [(path, code) for path, code in sources().items() if path.startswith(prefix)]
    if not chosen:  # or a moved file would silently drop out of every digest
        raise LookupError(f"no source of the agent starts with {prefix}")
    return hashlib.sha256(b"".join(b"%s %d\n%s" % (p.encode(), len(c), c) for p, c in chosen)).hexdigest()


def kit_digest() -> str:
    """Of the kit, and the modules through which it sees cgroups and processes."""
    parts = ("kit/", "system/cgroupfs.py", "system/libc.py", "facts/mounts.py", "system/processes.py")
    return "".join(digest(f"verifleet_agent/{part}") for part in parts)


def boot_code(call: str, state_dir: str | None = None) -> bytes:
    """What a host's Python is sent first. `call` is a function of `boot`."""
    return sources()["verifleet_agent/boot.py"] + f"\n{call}({digest()[:32]!r}, {state_dir!r})\n".encode()


def sized(data: bytes) -> bytes:
    """As `boot_code` and `bundle` travel."""
    return b"%d\n%s" % (len(data), data)


def bundle(*, compile_verifiers: bool = False) -> bytes:
    """Bytecode for the hundreds of verifiers pays only on an emulated host."""
    with _building:
        return _bundle(compile_verifiers)


@cache
def _bundle(compile_verifiers: bool) -> bytes:
    chosen = (path for path in sources() if compile_verifiers or not boot.is_verifier(path))
    return boot.pack(sources(), {path: _bytecode(path) for path in chosen})


def _bytecode(path: str) -> bytes:
    """What Python has cached, if that is surely of the source that the digest covers."""
    file = str(_TOP / path)
    installed = SourceFileLoader(path, file)
    with suppress(OSError):
        # Python itself would miss an edit that kept the file's size and the second of its mtime.
        is_current = os.stat(cache_from_source(file)).st_mtime_ns > os.stat(file).st_ctime_ns
        if is_current and (code := installed.get_code(path)) and installed.get_data(file) == sources()[path]:
            return marshal.dumps(_named(code, path))
    return boot.bytecode(path, sources()[path])


def _named(code: CodeType, path: str) -> CodeType:
    """So that a host's traceback shows no path of the coordinator's machine."""
    inner = tuple(_named(part, path) if isinstance(part, CodeType) else part for part in code.co_consts)
    return code.replace(co_filename=path, co_consts=inner)
