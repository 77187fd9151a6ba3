"""Runs `python -m verifleet` in a fork of a Python that has already imported the large libraries.

Those imports are half of what a short command costs, and the tests run very many. None of Verifleet is
imported beforehand. Run as a program, this file is that waiting Python.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import subprocess
import sys
import tempfile

_LIBRARIES = (
    *("click", "msgspec", "rich.console", "rich.table", "jinja2", "fabric", "redis", "psycopg"),
    *("sqlalchemy", "sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql", "importlib.metadata"),
)
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
_AT_START = dict(os.environ)
_idle = []


def can_stand_in(python, env):
    """Not where the interpreter itself would start differently."""
    names = (name for name in {*env, *_AT_START} if name.startswith(_READ_AT_START))
    return python == sys.executable and all(env.get(name) == _AT_START.get(name) for name in names)


def run(arguments, folder, env):
    """Returns the exit status, the standard output and the standard error."""
    try:
        channel = _idle.pop()
    except IndexError:
        channel = _start()
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        request = json.dumps([arguments, str(folder), env]).encode()
        socket.send_fds(channel, [request], [stdout.fileno(), stderr.fileno()])
        status = int(channel.recv(16))
        _idle.append(channel)
        stdout.seek(0)
        stderr.seek(0)
        return status, stdout.read(), stderr.read()


def _start():
    """It ends when this process does."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__]
        subprocess.Popen(command, stdin=theirs, stdout=subprocess.DEVNULL, env=_AT_START)
    return ours


def _serve():
    for name in _LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    while True:
        request, streams, _, _ = socket.recv_fds(channel, 1 << 18, 2)
        if not request:
            return None
        if not (child := os.fork()):
            channel.close()
            return _become_the_command(*json.loads(request), streams)
        for stream in streams:
            os.close(stream)
        channel.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _become_the_command(arguments, folder, env, streams):
    for number, stream in enumerate(streams, 1):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, folder)
    sys.argv[1:] = arguments
    runpy.run_module("verifleet", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _serve()
