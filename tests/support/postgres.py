"""A real PostgreSQL on a free loopback port."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from glob import glob
from pathlib import Path

from tests.support.waiting import free_port, frozen, wait_until

_numbers = itertools.count()


class Postgres:
    password = "hunter2-postgres"

    def __init__(self, folder, login):
        self.port, self._folder, self._login = free_port(), folder, login
        self._process = None

    def start(self):
        where, log = ["-h", "127.0.0.1", "-p", str(self.port)], self._folder / "log"
        command = [_program("postgres"), "-D", "data", *where, "-k", "", "-F"]
        with log.open("w") as file:
            self._process = subprocess.Popen(command, cwd=self._folder, stderr=file, **self._login)

        def is_ready():
            assert self._process.poll() is None, log.read_text()
            return subprocess.run([_program("pg_isready"), "-q", *where]).returncode == 0

        wait_until(is_ready, "PostgreSQL to accept connections")

    def kill(self):
        """With no checkpoint, as in a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    @contextmanager
    def frozen(self):
        pid = self._process.pid
        with frozen(pid), frozen(*map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())):
            yield

    def url(self, database):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        import psycopg

        name = f"test_{next(_numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


def _program(name):
    debian = sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian]))
    assert found, "PostgreSQL is missing: run `make setup`"
    return found


@contextmanager
def running_postgres():
    # PostgreSQL refuses root, and another user could not enter pytest's folders.
    owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    login = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []} if owner else {}
    with tempfile.TemporaryDirectory(prefix="verifleet-postgres-") as name:
        folder = Path(name)
        (folder / "password").write_text(Postgres.password)
        if owner:
            for path in (folder, folder / "password"):
                os.chown(path, owner.pw_uid, owner.pw_gid)
        options = "-D data -U tester --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        subprocess.run(
            [_program("initdb"), *options.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL, **login
        )
        server = Postgres(folder, login)
        try:
            server.start()
            yield server
        finally:
            server.kill()
