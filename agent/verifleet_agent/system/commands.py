"""Running a short command for what it prints."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from typing import Sequence

_MAX_BYTES = 1 << 16


def output_of(command: Sequence[str], seconds: float, *, errors_too: bool = False) -> str | None:
    """None unless it exits 0 in time, having printed little. Whatever it leaves running is killed."""
    deadline = time.monotonic() + seconds
    try:
        process = subprocess.Popen(
            command,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if errors_too else subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError):
        return None
    with process:
        assert process.stdout
        said, is_open = b"", True
        while len(said) <= _MAX_BYTES and time.monotonic() < deadline:
            # Not reaped yet, so that its process group stays ours to kill.
            has_ended = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if select.select([process.stdout] if is_open else [], [], [], 0 if has_ended else 0.005)[0]:
                piece = os.read(process.stdout.fileno(), _MAX_BYTES)
                said, is_open = said + piece, bool(piece)
            elif has_ended:
                break
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    return said.decode(errors="replace") if process.returncode == 0 and len(said) <= _MAX_BYTES else None
