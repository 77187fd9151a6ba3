"""A process that cannot be frozen yet, since it is in the middle of a system call."""

from __future__ import annotations

import fcntl
import os
import socket
import termios
import time
from contextlib import suppress

from verifleet_agent.kit import Cgroup, Trial, eventually, loads
from verifleet_agent.verifiers.freezer._observe import frozen


def expect_frozen_only_afterwards(trial: Trial, cgroup: Cgroup, home: Cgroup) -> None:
    """Freezes `cgroup` while a process in `home` waits for a kernel lock. The control frees it first."""
    waiter, holder = trial.spawn(home), trial.spawn()  # in this order, so that the holder is ended first
    pipe, full_socket = holder.call(_prepare)
    same_pipe = waiter.call(os.open, f"/proc/{holder.pid}/fd/{pipe}", os.O_RDONLY | os.O_NONBLOCK)
    # splice() keeps the pipe's lock while it waits for room, and a wait for that lock takes no signal.
    holder.start(loads.libc, "splice", pipe, None, full_socket, None, 1, 0)
    waiter.start(_keep_locking, same_pipe)
    held = eventually(waiter.is_held)
    trial.require(held, f"the process does not wait for the lock: its state is {waiter.state}")
    if trial.control:
        holder.stop()

    cgroup.write("cgroup.freeze", 1)
    trial.expect_equal("frozen_while_in_the_kernel", eventually(lambda: frozen(cgroup), 0.3), False)
    holder.stop()
    trial.expect_equal("frozen_afterwards", eventually(lambda: frozen(cgroup)), True)


def _keep_locking(pipe: int) -> None:
    """Nothing shows when the holder has got the lock, so one try could come too early."""
    while True:
        fcntl.ioctl(pipe, termios.FIONREAD, bytes(4))
        time.sleep(0.005)


def _prepare() -> tuple[int, int]:
    pipe, inlet = os.pipe()
    os.write(inlet, b"\1\1")
    sender, _ = map(loads.hold, socket.socketpair())
    with suppress(BlockingIOError):
        while True:
            sender.send(bytes(1 << 16), socket.MSG_DONTWAIT)
    sender.setblocking(False)
    with suppress(BlockingIOError):  # an older kernel still finds room for a few spliced pages
        while True:
            loads.libc("splice", pipe, None, sender.fileno(), None, 2, 0)
            os.write(inlet, b"\1\1")
    sender.setblocking(True)
    return pipe, sender.fileno()
