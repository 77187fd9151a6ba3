"""Runs in a guest, which is saved while this waits in one of root's SSH sessions for a line on a serial port.

It finishes the restored guest. If asked to, it then becomes the agent, which spares an emulated guest the
seconds of a new login and a new Python. It must import nothing of Verifleet.
"""

import fcntl
import gc
import importlib
import json
import os
import socket
import subprocess
import sys
import time
import tty
from contextlib import suppress
from typing import Any

PORT = 23
_RESEED = 0x5207  # RNDRESEEDCRNG
_FOR_THE_AGENT = "binascii ctypes dataclasses mmap pickle queue select signal struct threading zipimport"


def _wake(order: dict[str, Any]) -> None:
    time.clock_settime(time.CLOCK_REALTIME, order["time"])
    # Or every copy of a saved guest would draw the same random numbers, a journal's id among them.
    with open("/dev/urandom", "wb", buffering=0) as pool:
        pool.write(bytes.fromhex(order["seed"]))
        fcntl.ioctl(pool, _RESEED)
    if order["swap"]:
        subprocess.run(["swapon", order["swap"]], check=True, capture_output=True)


def _admit(listener: socket.socket, password: bytes) -> socket.socket:
    """Any user of the machine can reach the port, but only the guest's owner can reach the serial line."""
    while True:
        caller, _ = listener.accept()
        caller.settimeout(10)
        with suppress(OSError):
            said = b""
            while len(said) < len(password) and (more := caller.recv(len(password) - len(said))):
                said += more
            if said == password:
                caller.settimeout(None)
                caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return caller
        caller.close()


def _stand_by(serial_port: str) -> str:
    """Returns the code to go on with, which then has the caller on its standard input and output."""
    for name in _FOR_THE_AGENT.split():
        importlib.import_module(name)
    gc.freeze()
    with open(os.open(serial_port, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as line:
        tty.setraw(line.fileno())
        if os.fork():
            os._exit(0)
        console = os.open("/dev/console", os.O_WRONLY | os.O_NOCTTY)
        for stream in (0, 1, 2):  # lets the login that started it end
            os.dup2(console, stream)
        os.close(console)
        order = json.loads(line.readline())
        try:
            _wake(order)
        except (OSError, subprocess.CalledProcessError) as error:
            line.write(f"{getattr(error, 'stderr', error)}\n".encode())
            return ""
        listener = socket.create_server(("", PORT)) if order["code"] else None
        line.write(b"awake\n")
    if listener:
        with listener, _admit(listener, order["password"].encode()) as caller:
            for stream in (0, 1):
                os.dup2(caller.fileno(), stream)
    return str(order["code"])


if __name__ == "__main__":
    exec(_stand_by(sys.argv.pop()), {"__name__": "__main__"})
