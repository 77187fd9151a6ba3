"""A forked process that sits in a cgroup and does nothing until it is asked."""

from __future__ import annotations

import os
import pickle
import select
import signal
import stat
import time
from contextlib import suppress
from typing import Any, Callable, NoReturn, TypeVar

from verifleet_agent.kit.endings import Inconclusive
from verifleet_agent.kit.loads import PAGE
from verifleet_agent.kit.observing import eventually
from verifleet_agent.system import cgroupfs, processes

T = TypeVar("T")


class Killed(Inconclusive):
    """The worker got SIGKILL."""


class Worker:
    """Functions travel to it by name, so they must be defined at the top level of a module."""

    def __init__(self, pinned: bool = True) -> None:
        (orders, send_order), (answers, send_answer) = os.pipe(), os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            _serve(orders, send_answer)
        os.close(orders)
        os.close(send_answer)
        os.setpgid(self.pid, self.pid)
        if pinned:  # one CPU for all: charges are batched for each CPU, and weights act only on a shared one
            os.sched_setaffinity(self.pid, {max(os.sched_getaffinity(0))})
        self._orders, self._answers = send_order, os.fdopen(answers, "rb")
        self._stopped = False

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Runs the function in the worker, and returns or raises what it did."""
        self.start(function, *arguments)
        result: T = self.finish()
        return result

    def start(self, function: Callable[..., object], *arguments: Any) -> None:
        """Like `call`, without waiting."""
        with suppress(BrokenPipeError):  # `finish` says how it ended
            os.write(self._orders, pickle.dumps((function, arguments)))

    def finish(self) -> Any:
        """Waits for what was started."""
        try:
            result, error = pickle.load(self._answers)
        except EOFError:
            end = self.await_end()
            if end.si_code != os.CLD_EXITED and end.si_status == signal.SIGKILL:
                raise Killed("a worker was killed") from None
            raise Inconclusive(f"a worker ended with status or signal {end.si_status}") from None
        if error:
            raise error
        return result

    @property
    def busy(self) -> bool:
        """Whether what was started has neither returned nor ended the worker."""
        return not select.select([self._answers], [], [], 0)[0]

    def fate(self, function: Callable[..., object] = os.getpid, *arguments: Any) -> str:
        """Whether the worker "survived" the call or was "killed". One with SIGKILL pending never answers."""
        self.start(function, *arguments)
        return self.outcome()

    def outcome(self) -> str:
        """Like `fate`, for what was started."""
        try:
            self.finish()
        except Killed:
            return "killed"
        return "survived"

    def await_end(self) -> os.waitid_result:
        """Leaves it a zombie, so that its PID and process group stay ours until `stop`."""
        end = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        assert end
        return end

    @property
    def resident(self) -> int:
        """Its resident set, in bytes."""
        return int(cgroupfs.read(f"/proc/{self.pid}", "statm").split()[1]) * PAGE

    @property
    def cpu_seconds(self) -> float:
        """From its own clock, which owes nothing to cgroups."""
        return time.clock_gettime(~self.pid << 3 | 2)  # as clock_getcpuclockid(3) spells it

    @property
    def state(self) -> str:
        """The letter that ps shows, or "" once it is gone."""
        found = processes.read_stat(self.pid)
        return found.state if found else ""

    def is_held(self) -> bool:
        """Whether the kernel keeps it waiting, as a throttle does, at most of 20 looks in a row."""
        waits = 0
        for _ in range(20):
            time.sleep(0.005)
            waits += self.state == "D"
        return waits > 10

    def gets_held(self) -> bool:
        """Whether what was started comes to be held. Being slow to finish does not count."""
        return eventually(lambda: not self.busy or self.is_held()) and self.busy

    def stop(self) -> None:
        """Ends it and whatever it forked, and waits until they are gone."""
        if self._stopped:
            return
        self._stopped = True
        with suppress(ProcessLookupError, ChildProcessError):
            os.killpg(self.pid, signal.SIGKILL)
            while True:
                os.waitpid(-self.pid, 0)
        os.close(self._orders)
        self._answers.close()


def _close_pipes(*keep: int) -> None:
    """A copy of a pipe held here would hide its end from whoever reads it. Files stay open, for loads."""
    for fd in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            if fd > 2 and fd not in keep and stat.S_ISFIFO(os.fstat(fd).st_mode):
                os.close(fd)


def _serve(order_fd: int, answer_fd: int) -> NoReturn:
    try:
        _close_pipes(order_fd, answer_fd)
        orders, answers = os.fdopen(order_fd, "rb"), os.fdopen(answer_fd, "wb")
        while True:
            function, arguments = pickle.load(orders)
            answer: tuple[object, Exception | None]
            try:
                answer = function(*arguments), None
            except Exception as error:
                answer = None, error
            answers.write(pickle.dumps(answer))
            answers.flush()
    finally:
        os._exit(1)
