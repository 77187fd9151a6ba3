"""Starts one process, captures its output up to a cap, and ends its whole tree at the deadline."""

from __future__ import annotations

import os
import select
import signal
import sys
import time
from contextlib import suppress
from typing import Callable, Mapping, NoReturn, Sequence

from verifleet_agent.contract.messages import Ending
from verifleet_agent.contract.records import dataclass
from verifleet_agent.jobs.output import Capture
from verifleet_agent.system import processes

# Ignored here, which a child would otherwise inherit.
_RESET_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ)
# For the last words of something like `exec > >(tee log)`, which outlives the script by a moment.
_LINGER_SECONDS = 0.5
# At first only its end wakes the agent. A short job then costs one wake-up, not one for each write.
_NAP_SECONDS = 0.05
# Between SIGTERM and SIGKILL.
GRACE_SECONDS = 3.0
_LAST_WORDS_BYTES = 64 << 10
_DRAINING_READS = 4
_CRASHED = 70


@dataclass(frozen=True)
class Child:
    pid: int
    stdout: int
    stderr: int


@dataclass(frozen=True)
class Finished:
    ending: Ending
    status: int | None
    stdout: bytes
    stderr: bytes
    stdout_dropped: int
    lost_results: bool
    seconds: float
    strays: list[str]
    last_words: bytes  # what it printed after SIGTERM


class Supervisor:
    """There is one in an agent, made by its main thread."""

    def __init__(self) -> None:
        self.cancelled = False
        self._wake, self._waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._nap = select.poll()
        self._nap.register(self._wake, select.POLLIN)
        self._null = os.open(os.devnull, os.O_RDONLY)
        processes.set_subreaper(True)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self.cancel())
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)

    def cancel(self) -> None:
        """Safe from any thread."""
        self.cancelled = True
        with suppress(BlockingIOError):
            os.write(self._waker, b"\0")

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Child:
        def start(out: int, err: int) -> int:
            actions = [(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate((self._null, out, err))]
            return os.posix_spawn(
                argv[0], list(argv), env, file_actions=actions, setpgroup=0, setsigdef=_RESET_SIGNALS
            )

        return _with_pipes(start)

    def fork(self, body: Callable[[], int], place: Callable[[int], None]) -> Child:
        """Runs `body` in a copy of this process, but only after `place` has put it where it belongs."""

        def start(out: int, err: int) -> int:
            gate, opener = os.pipe()
            pid = os.fork()
            if pid == 0:
                os.close(opener)
                self._become_child(gate, (self._null, out, err), body)
            os.close(gate)
            try:
                place(pid)
                os.write(opener, b"\0")
            finally:
                os.close(opener)  # unless the gate was opened, the child leaves without a word
            return pid

        return _with_pipes(start)

    def watch(self, child: Child, timeout: float, before_kill: Callable[[], None]) -> Finished:
        began = time.monotonic()
        deadline = began + timeout
        out, err, late = Capture(), Capture(), Capture()
        streams = {child.stdout: out, child.stderr: err}
        poller = select.poll()
        for fd in (self._wake, *streams):
            poller.register(fd, select.POLLIN)

        def pump(seconds: float) -> bool:
            events = poller.poll(min(seconds, 60) * 1000)
            for fd, _ in events:
                chunk = os.read(fd, 1 << 16)
                if fd in streams and chunk:
                    streams[fd].add(chunk)
                elif fd in streams:
                    poller.unregister(fd)
                    del streams[fd]
            return bool(events)

        status = None
        try:
            self._nap.poll(min(timeout, _NAP_SECONDS) * 1000)
            while (status is None or streams) and not self.cancelled and time.monotonic() < deadline:
                pump(max(deadline - time.monotonic(), 0))
                if status is None:
                    status = processes.reap()[0].get(child.pid)
                    if status is not None:
                        deadline = time.monotonic() + _LINGER_SECONDS
            seconds = time.monotonic() - began
            if status is None:
                for _ in range(_DRAINING_READS):
                    pump(0)
                # Kept apart, since a trap may well report the ending as a failure.
                streams.update(dict.fromkeys(streams, late))
                before_kill()
                processes.ask_to_end(os.getpid())
                deadline = time.monotonic() + GRACE_SECONDS
                while processes.reap()[1] and time.monotonic() < deadline:
                    pump(0.05)
        finally:
            before_kill()
            strays = processes.kill_descendants()
        deadline = time.monotonic() + _LINGER_SECONDS
        while streams and time.monotonic() < deadline and pump(0):
            pass
        os.close(child.stdout)
        os.close(child.stderr)
        if status is None:
            ending, strays = Ending.INTERRUPTED if self.cancelled else Ending.TIMED_OUT, []
        else:
            ending = Ending.EXITED
        return Finished(
            ending,
            status,
            out.result(),
            err.result(),
            out.dropped,
            out.lost_results or err.lost_results,
            seconds,
            strays,
            late.result()[-_LAST_WORDS_BYTES:],
        )

    def _become_child(self, gate: int, standard: Sequence[int], body: Callable[[], int]) -> NoReturn:
        status = _CRASHED
        try:
            os.setpgid(0, 0)
            signal.set_wakeup_fd(-1)
            for number in (*_RESET_SIGNALS, signal.SIGCHLD, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            if os.read(gate, 1):
                for target, fd in enumerate(standard):
                    os.dup2(fd, target)
                for name in os.listdir("/proc/self/fd"):
                    if int(name) > 2:
                        with suppress(OSError):
                            os.close(int(name))
                # The channel's thread is not copied, but the lock that it holds on stdin is.
                sys.stdin = open(0, closefd=False)  # noqa: SIM115
                status = body()
        except BaseException:
            import traceback

            traceback.print_exc()
        finally:
            with suppress(Exception):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(status)


def _with_pipes(start: Callable[[int, int], int]) -> Child:
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    try:
        return Child(start(out_end, err_end), out, err)
    except BaseException:
        os.close(out)
        os.close(err)
        raise
    finally:
        os.close(out_end)
        os.close(err_end)
