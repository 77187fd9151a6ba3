"""The coordinator's own machine."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from verifleet import background
from verifleet.errors import Unreachable
from verifleet.hosts.host import Host
from verifleet.transports.link import Link
from verifleet_agent.contract.messages import SECRETS


class ProcessLink(Link):
    def __init__(self, command: Sequence[str]) -> None:
        try:
            # In its own session, so that Ctrl-C reaches it only as an orderly cancel.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # These may hold passwords, and whatever a verifier prints is stored.
                env={name: value for name, value in os.environ.items() if name not in SECRETS},
                start_new_session=True,
            )
        except OSError as error:
            raise Unreachable(f"cannot start {command[0]}: {error.strerror}", "Check via.") from None
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._pipes = (self._process.stdin, self._process.stdout, self._process.stderr)
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        self._unread = b""
        os.set_blocking(self._in, False)
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(self._out, select.POLLIN)
        self._readable.register(self._err, select.POLLIN)
        self._writable.register(self._in, select.POLLOUT)

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            if not self._writable.poll(self.patience * 1000):
                raise Unreachable(f"the agent took nothing for {self.patience:g} s")
            try:
                rest = rest[os.write(self._in, rest) :]
            except BrokenPipeError:
                raise Unreachable("the agent has gone") from None

    def receive(self, timeout: float) -> bytes | None:
        if self._unread:
            data, self._unread = self._unread, b""
            return data
        deadline = time.monotonic() + timeout
        while True:
            ready = dict(self._readable.poll(max(deadline - time.monotonic(), 0) * 1000))
            if self._err in ready:
                if said := os.read(self._err, 1 << 16):
                    self._overhear(said)
                else:
                    self._readable.unregister(self._err)
            if self._out in ready:
                return os.read(self._out, 1 << 16)
            if time.monotonic() >= deadline:
                return None

    def unread(self, data: bytes) -> None:
        self._unread = data

    def status(self) -> int | None:
        """For once its output has ended. Takes in the rest of its standard error."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.receive(0)
        return self._process.returncode

    def kill(self) -> None:
        """Ends it and what it started, once it has had a moment to pass on what it was sent."""
        with suppress(OSError):
            self._pipes[0].close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        if self._process.returncode is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self.close()

    def close(self) -> None:
        """The agent is left to finish the job that it is running."""
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()
        background.start(self._process.wait)  # failing that, it is reaped when this program ends


@contextmanager
def connect(host: Host, command: Sequence[str], stop: threading.Event) -> Iterator[Link]:
    link = ProcessLink(command)
    try:
        yield link
    finally:
        link.close()
