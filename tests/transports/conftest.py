from contextlib import ExitStack

import pytest

from tests.support.redis import running_redis
from tests.support.sshd import CLIENTS
from tests.support.worker import running_worker


@pytest.fixture(scope="module", params=["local", "fabric", "ssh", "celery"])
def reach(request, tmp_path_factory):
    """For each transport, a function that configures a project with the one host `h`."""
    table = {"transport": request.param}
    if request.param in CLIENTS:
        table = request.getfixturevalue("sshd").host(ssh_args=CLIENTS[request.param])
    top = {}
    with ExitStack() as stack:
        if request.param == "celery":
            top["broker"] = stack.enter_context(running_redis(tmp_path_factory.mktemp("redis"))).url
            stack.enter_context(running_worker(tmp_path_factory.mktemp("worker"), "h", top["broker"]))
        yield lambda project, verifiers={}, **more: project.configure(
            {"h": {**table, **more}}, verifiers=verifiers, **top
        )
