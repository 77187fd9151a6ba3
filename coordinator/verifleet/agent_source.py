"""The agent's source, packed to be sent: a zip archive that Python imports as it is."""

import hashlib
import io
import marshal
import threading
from functools import cache
from glob import glob
from importlib.util import MAGIC_NUMBER
from pathlib import Path

import verifleet_agent
from verifleet_agent import boot

VERIFIERS = "verifleet_agent/verifiers/"
_WORKER = "verifleet_agent/worker/"
_PACKAGE = Path(verifleet_agent.__file__).parent
# Bytecode that is never compared with its source. Other Pythons reject it by its magic number and compile.
_UNCHECKED_PYC = MAGIC_NUMBER + b"\1\0\0\0" + bytes(8)
_building = threading.Lock()


@cache
def sources() -> dict[str, bytes]:
    """By their paths in the archive. The Celery worker is installed on its host, and never sent."""
    found = glob("verifleet_agent/**/*.py", root_dir=_PACKAGE.parent, recursive=True)
    paths = sorted(found, key=lambda path: path.split("/"))
    return {path: (_PACKAGE.parent / path).read_bytes() for path in paths if not path.startswith(_WORKER)}


def is_verifier(path: str) -> bool:
    return path.startswith(VERIFIERS) and not path.rpartition("/")[2].startswith("_")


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
    """As `boot_code` and `archive` travel."""
    return b"%d\n%s" % (len(data), data)


def archive(*, compile_verifiers: bool = False) -> bytes:
    """The agent as a zip. Bytecode for its hundreds of verifiers pays only on an emulated host."""
    with _building:
        return _archive(compile_verifiers)


@cache
def _archive(compile_verifiers: bool) -> bytes:
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:  # stored, so that a Python without zlib can read it
        for path, code in sources().items():
            packed.writestr(zipfile.ZipInfo(path), code)
            if compile_verifiers or not is_verifier(path):
                compiled = marshal.dumps(compile(code, path, "exec", dont_inherit=True))
                packed.writestr(zipfile.ZipInfo(path + "c"), _UNCHECKED_PYC + compiled)
        packed.comment = bytes(boot.CHECKSUM_BYTES)
    return buffer.getvalue()[: -boot.CHECKSUM_BYTES] + boot.checksum(buffer.getvalue())
