"""A real `verifleet worker` or `verifleet runner`, which a test may kill and start again."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.support.waiting import wait_until


class Worker:
    def __init__(self, folder, host, broker, **env):
        folder.mkdir(parents=True, exist_ok=True)
        self.state_dir, self._log = folder / "state", folder / "log"
        self._command = ["worker", "--host", host, "--state-dir", self.state_dir]
        self._env = {**os.environ, "VERIFLEET_BROKER": broker, **env}
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "verifleet", *self._command],
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def wait_until_serving(self):
        def serves():
            assert self.process.poll() is None, self.log
            return "serving " in self.log

        wait_until(serves, "the worker", seconds=180)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Runner(Worker):
    """With folders of its own, as on another machine."""

    def __init__(self, folder, pool, broker, database, *options, **env):
        own = {"VERIFLEET_BLOBS": "blobs", "XDG_STATE_HOME": "state", "XDG_DATA_HOME": "data"}
        paths = {name: str(folder / path) for name, path in own.items()}
        super().__init__(folder, pool, broker, **{**paths, "VERIFLEET_DB": database, **env})
        self._command = ["runner", "--pool", pool, "--lease", "2s", *map(str, options)]

    @property
    def name(self):
        return f"{socket.gethostname()}:{self.process.pid}"

    @property
    def took(self):
        """The hosts, in the order in which it took them."""
        return re.findall(r"(?m)^took [^:]+:(.*)", self.log)


def running_worker(folder, host, broker, **env):
    return serving(Worker(folder, host, broker, **env))


@contextmanager
def serving(worker):
    worker.start()
    try:
        worker.wait_until_serving()
        yield worker
    finally:
        worker.kill()
