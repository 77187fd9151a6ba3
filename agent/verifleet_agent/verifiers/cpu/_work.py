"""Using so many seconds of CPU time, in user space or in the kernel."""

import os
import time


def compute(seconds: float) -> None:
    until = time.process_time() + seconds
    while time.process_time() < until:
        sum(range(50_000))


def have_zeros_copied(seconds: float) -> None:
    zeros, buffer = os.open("/dev/zero", os.O_RDONLY), bytearray(1 << 20)
    until = time.process_time() + seconds
    while time.process_time() < until:
        os.readv(zeros, [buffer] * 4)
