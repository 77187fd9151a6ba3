"""A transient systemd service whose main process is a shell."""

from __future__ import annotations

import os
import subprocess
from contextlib import contextmanager, suppress
from typing import Iterator

from verifleet_agent.kit.endings import Blocked, Inconclusive


class Service:
    def __init__(self, name: str, process: subprocess.Popen[str]) -> None:
        self.name = name
        self._process = process

    def ask(self, command: str) -> str:
        """Runs a command that prints one line, and returns that line once the command has ended."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), f"{command}; echo\n".encode())
        answer, end = self._process.stdout.readline(), self._process.stdout.readline()
        if end != "\n":
            raise Inconclusive(f"the service did not answer: {answer}{end}".strip())
        return answer.strip()


@contextmanager
def service(*, user: bool) -> Iterator[Service]:
    """The shell reads from a pipe, so the service ends when the verifier does, however that happens."""
    runtime = os.environ.setdefault("XDG_RUNTIME_DIR", f"/run/user/{os.geteuid()}")
    if user and not os.path.exists(f"{runtime}/bus"):
        raise Blocked(
            "this login has no systemd user manager", "Install dbus-user-session, or log in as root"
        )
    name = f"verifleet-{os.urandom(6).hex()}.service"
    with subprocess.Popen(
        ["systemd-run", _manager(user), "--quiet", "--pipe", "--collect", "--unit", name, "/bin/sh"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        yield Service(name, process)


def properties(unit: str, *names: str, user: bool) -> dict[str, str]:
    """What the manager itself says of a unit."""
    command = ["systemctl", _manager(user), "show", f"--property={','.join(names)}", unit]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Inconclusive(f"systemctl show failed: {done.stderr.strip()}")
    return {name: value for name, _, value in (line.partition("=") for line in done.stdout.splitlines())}


def _manager(user: bool) -> str:
    return "--user" if user else "--system"
