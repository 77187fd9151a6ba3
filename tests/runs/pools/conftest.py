from contextlib import ExitStack
from itertools import count

import pytest

from tests.support.project import Project
from tests.support.redis import running_redis
from tests.support.worker import Runner, serving


class Pool(Project):
    """A project whose hosts are in the pool `p`, unless they say otherwise."""

    def __init__(self, folder, redis, database, stack):
        super().__init__(folder / "project")
        self.redis, self.database_url, self._stack, self._numbers = redis, database, stack, count()
        self.env["VERIFLEET_DB"] = database

    def configure(self, hosts=("a",), **more):
        if not isinstance(hosts, dict):
            hosts = {name: {"transport": "local", "state_dir": str(self.folder / name)} for name in hosts}
        pooled = {name: {"pool": "p", **table} for name, table in hosts.items()}
        tables = {name: {k: v for k, v in table.items() if v is not None} for name, table in pooled.items()}
        return super().configure(tables, broker=self.redis.url, **more)

    def runner(self, *options, broker=None, **env):
        folder = self.folder.parent / f"runner-{next(self._numbers)}"
        runner = Runner(folder, "p", broker or self.redis.url, self.database_url, *options, **env)
        return self._stack.enter_context(serving(runner))


@pytest.fixture
def database(request, postgres, tmp_path):
    is_sqlite = getattr(request, "param", None) == "sqlite"
    return f"sqlite:///{tmp_path}/shared.db" if is_sqlite else postgres.new_database()


@pytest.fixture
def pool(tmp_path, database):
    with running_redis(tmp_path / "redis") as redis, ExitStack() as stack:
        yield Pool(tmp_path, redis, database, stack).configure()
