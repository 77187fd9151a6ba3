"""SSH signatures, made and checked by `ssh-keygen -Y`."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from verifleet import inputs
from verifleet.errors import UsageError, VerifleetError
from verifleet.results.text import decode

# So that a signature made for a Git commit or a file cannot stand for one of ours.
NAMESPACE = "verifleet-evidence"

MAX_KEY_BYTES = 16 << 20


class BadSignature(VerifleetError):
    """It does not fit the content, or no allowed signer made it."""


@dataclass(frozen=True)
class Signer:
    key: str  # its fingerprint
    principal: str | None = None  # known only from a list of allowed signers


def check_readable(key: Path) -> None:
    inputs.read_bytes(key, MAX_KEY_BYTES)


def sign(message: bytes, key: Path) -> str:
    done = _ssh_keygen(["sign", "-n", NAMESPACE, "-f", os.path.abspath(key)], message)
    if done.returncode or not done.stdout:
        raise UsageError(
            f"Cannot sign with {key}: {_complaint(done)}",
            "Name a private key that only you can read, or a public key that ssh-agent holds.",
        )
    return done.stdout.decode()


def read_signers(path: Path) -> bytes:
    """An allowed-signers file, as `ssh-keygen` needs it whichever editor saved it."""
    text = decode(inputs.read_bytes(path, MAX_KEY_BYTES), "replace")
    for number, line in enumerate(text.split("\n"), 1):
        if re.match(r"\s*(-----BEGIN|(ssh|ecdsa|sk)-\S+\s+AAAA)", line):
            raise UsageError(
                f"{path}: line {number} is a key with no name before it", "Write NAME KEY-TYPE PUBLIC-KEY."
            )
    return text.encode()


def check(message: bytes, signature: str, signers: bytes | None) -> Signer:
    """With no signers, shows only that some key signed this very content."""
    with _as_file(signature.encode(errors="replace")) as signature_file:
        about = ["-n", NAMESPACE, "-s", signature_file]
        done = _ssh_keygen(["check-novalidate", *about], message)
        fingerprint = re.search(r"SHA256:\S+", done.stdout.decode(errors="replace"))
        if done.returncode or not fingerprint:
            raise BadSignature("its signature does not fit its content")
        if signers is None:
            return Signer(fingerprint[0])
        # `find-principals` stops at the first line with the key, whatever namespace that is for.
        likely = b"\n".join(line for line in signers.split(b"\n") if _may_be_for_us(line))
        with _as_file(signers) as signers_file, _as_file(likely) as likely_file:
            found = _ssh_keygen(["find-principals", "-f", likely_file, "-s", signature_file], b"")
            for principal in found.stdout.decode(errors="replace").splitlines():
                if not _ssh_keygen(
                    ["verify", *about, "-f", signers_file, "-I", principal], message
                ).returncode:
                    return Signer(fingerprint[0], principal)
    raise BadSignature(f"it is signed by the key {fingerprint[0]}, which is not an allowed signer")


def _may_be_for_us(line: bytes) -> bool:
    limit = re.search(rb'namespaces="([^"]*)"', line, re.IGNORECASE)
    patterns = limit[1].decode(errors="replace").split(",") if limit else ["*"]
    matching = [pattern for pattern in patterns if fnmatchcase(NAMESPACE, pattern.removeprefix("!"))]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


def _ssh_keygen(arguments: list[str], message: bytes) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=message, capture_output=True)
    except OSError as error:
        raise UsageError(
            f"Cannot run ssh-keygen: {error.strerror}", "Install OpenSSH 8.2 or later."
        ) from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else f"ssh-keygen exited {done.returncode}"


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    with tempfile.NamedTemporaryFile(prefix="verifleet-") as file:
        file.write(content)
        file.flush()
        yield file.name
