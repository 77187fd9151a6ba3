import json
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import redis as redis_py

from tests.support.project import PASSES
from tests.support.redis import running_redis
from tests.support.waiting import wait_until
from tests.support.worker import Worker, running_worker
from verifleet_agent.worker import wire
from verifleet_agent.worker.wire import Keys

EDGE = {"edge": {"transport": "celery"}}


@pytest.fixture
def redis(tmp_path, project):
    with running_redis(tmp_path / "redis") as server:
        project.configure(EDGE, broker=server.url)
        yield server


@pytest.fixture
def worker(tmp_path, redis):
    with running_worker(tmp_path / "worker", "edge", redis.url) as worker:
        yield worker


def gated(project):
    """A script that logs its start and then waits for its gate."""
    starts, gate = project.folder / "starts", project.folder / "gate"
    body = f"echo started >> {starts}; until test -e {gate}; do sleep 0.1; done; {PASSES}"
    return project.script("gated.sh", body), starts, gate


def test_with_no_worker_the_job_does_not_start_later_by_surprise(project, redis, tmp_path):
    script, starts, gate = gated(project)
    gate.touch()
    cell = project("run", script, "--json").cells["gated", "edge"]
    assert (cell["verdict"], cell["reason"]) == ("UNREACHABLE", "not started: no worker answered within 10 s")
    assert "verifleet worker --host edge" in cell["remedy"]
    with running_worker(tmp_path / "worker", "edge", redis.url):
        # The queue is served in order, so the stale task has been dealt with once this is answered.
        assert project("run", project.script("other.sh", PASSES)).status == 0
        assert not starts.exists()
        assert project("resume", "1", "--json").verdicts == {("gated", "edge"): "PASS"}
    assert starts.read_text() == "started\n"


def test_a_busy_worker_serves_a_second_coordinator(project, worker):
    script, starts, gate = gated(project)
    first = project.start("run", script)
    wait_until(starts.exists, "the first job")
    assert project("run", project.script("other.sh", PASSES)).status == 0
    gate.touch()
    assert project.finish(first).status == 0


def test_an_outage_longer_than_the_lease_is_waited_out_without_resume(project, redis, worker):
    script, starts, gate = gated(project)
    running = project.start("run", script, project.script("later.sh", PASSES), "--json")
    wait_until(starts.exists, "the job")
    redis.kill()
    gate.touch()
    time.sleep(wire.LEASE_SECONDS + 5)
    redis.start()
    assert set(project.finish(running).verdicts.values()) == {"PASS"}
    assert (starts.read_text(), worker.process.poll()) == ("started\n", None)


def test_a_broker_that_is_full_for_a_while_is_waited_out(project, redis, worker):
    script, starts, gate = gated(project)
    running = project.start("run", script, project.script("later.sh", PASSES), "--json")
    wait_until(starts.exists, "the job")
    with redis.full():
        gate.touch()
        time.sleep(4 * wire.TICK_SECONDS)
    assert set(project.finish(running).verdicts.values()) == {"PASS"}
    assert (starts.read_text(), worker.process.poll()) == ("started\n", None)


def test_one_run_mixes_transports(project, sshd, redis, worker):
    hosts = {**EDGE, "far": sshd.host(), "here": {"transport": "local"}}
    ran = project.configure(hosts, broker=redis.url)("run", project.script("ok.sh", PASSES), "--json")
    assert ran.verdicts == {("ok", host): "PASS" for host in hosts}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"protocol": wire.PROTOCOL + 1}, f"speaks protocol {wire.PROTOCOL + 1}"),
        ({"protocol": wire.PROTOCOL, "relay": 7}, "malformed reply"),
    ],
)
def test_a_worker_of_another_release_is_named(project, redis, reply, reason):
    def answer():
        with redis_py.Redis("127.0.0.1", redis.port) as client:
            [lease] = wait_until(lambda: client.keys(Keys("edge").lease("*")), "a session")
            client.rpush(Keys("edge").out(lease.decode().rpartition(":")[2]), json.dumps(reply))

    threading.Thread(target=answer, daemon=True).start()
    cell = project("run", project.script("ok.sh", PASSES), "--json").cells["ok", "edge"]
    assert cell["verdict"] == "UNREACHABLE"
    assert reason in cell["reason"]


class TestUnderTheAcls:
    """Over TLS, with the users that `verifleet acl` prints."""

    @pytest.fixture
    def guarded(self, project, tmp_path):
        project.configure({**EDGE, "edge:*": {"transport": "celery"}})
        rules = project.folder / project.write("users.acl", project("acl").stdout)
        self.passwords = {
            p.name: p.read_text().strip() for p in project.folder.glob(".verifleet/passwords/*")
        }
        with running_redis(tmp_path / "redis", "--aclfile", rules, tls=True) as server:
            project.env["VERIFLEET_BROKER"] = self.url(server, "coordinator")
            yield server

    def url(self, server, user):
        return server.url_for(user.replace("%", "%25"), self.passwords[user])

    def test_a_run_works_and_no_password_is_kept_or_shown(self, project, guarded, tmp_path):
        script = project.script("nosy.sh", f"env; cat /proc/$PPID/cmdline; echo; {PASSES}")
        with running_worker(tmp_path / "worker", "edge", self.url(guarded, "host-edge")) as worker:
            ran = project("run", script, "--on", "edge")
            arguments = Path(f"/proc/{worker.process.pid}/cmdline").read_text()
        assert ran.status == 0
        shown = project("show", "nosy", "edge", "--full").stdout
        assert "PATH=" in shown
        stored = b"".join(path.read_bytes() for path in project.folder.glob(".verifleet/*.db*"))
        rules = (project.folder / "users.acl").read_text()
        everything = "".join([ran.stdout, ran.stderr, shown, worker.log, arguments, rules, str(stored)])
        assert not [user for user, password in self.passwords.items() if password in everything]

    @pytest.mark.parametrize("host", ["edge", "edge:*"])
    def test_a_host_reads_only_its_own_jobs_and_writes_only_its_own_results(self, guarded, host):
        own, other = Keys(host), Keys("edge:*" if host == "edge" else "edge")
        with redis_py.from_url(self.url(guarded, f"host-{own.quoted}")) as client:
            assert (client.llen(own.jobs), client.rpush(own.out("s"), "x")) == (0, 1)
            for command in (
                ("BRPOP", other.jobs, 1),
                ("RPUSH", other.out("s"), "x"),
                ("RPUSH", own.jobs, "x"),
                ("LPUSH", other.jobs, "x"),
                ("SET", own.lease("s"), 0),
                ("SCAN", 0),
            ):
                with pytest.raises(redis_py.exceptions.NoPermissionError):
                    client.execute_command(*command)

    @pytest.mark.parametrize(
        ("change", "words"),
        [
            (lambda url: url.replace("coordinator:", "coordinator:wrong"), "refused the login"),
            (lambda url: url.partition("?")[0], "is not trusted"),
        ],
    )
    def test_a_refusal_is_explained_at_once(self, project, guarded, change, words):
        project.env["VERIFLEET_BROKER"] = change(project.env["VERIFLEET_BROKER"])
        ran = project("run", project.script("ok.sh", PASSES), "--on", "edge", "--json")
        assert words in ran.cells["ok", "edge"]["reason"]
        assert self.passwords["coordinator"] not in ran.stdout + ran.stderr

    def test_a_worker_with_another_hosts_login_does_not_start(self, guarded, tmp_path):
        worker = Worker(tmp_path / "worker", "edge:*", self.url(guarded, "host-edge")).start()
        with ExitStack() as stack:
            stack.callback(worker.kill)
            assert worker.process.wait(120) == 2
        assert "denies this user the keys that it needs" in worker.log
