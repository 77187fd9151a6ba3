import os
import pty
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

import verifleet
from tests.support.postgres import running_postgres
from tests.support.project import FAILS, PASSES, shell
from tests.support.redis import running_redis
from tests.support.waiting import frozen, is_running, pid_from, wait_until
from tests.support.worker import running_worker

NAMES = ("s/1.sh", "s/2.sh", "s/3.sh")


def scripts_that_wait(pool):
    """Each logs its start, and the second waits for the file `go`."""
    log, go = pool.folder / "starts", pool.folder / "go"
    log.touch()
    for name in NAMES:
        wait = f"echo $$ > {pool.folder}/pid; until [ -e {go} ]; do sleep 0.05; done" * (name == NAMES[1])
        pool.script(name, f"echo {name} >> {log}\n{wait}\n{PASSES}")
    return log, go


def under_way(pool):
    log, go = scripts_that_wait(pool)
    command = pool.start("run", "s", "--json")
    pid_from(pool.folder / "pid")
    return command, log, go


def each_passed_once(ran, log):
    assert (ran.status, list(ran.verdicts.values())) == (0, ["PASS"] * 3), ran
    assert tuple(log.read_text().split()) == NAMES


def checks(pool):
    return {check["topic"]: check for check in pool("doctor", "--json").json["checks"]}


@pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)
def test_a_pool_gives_the_same_matrix_as_the_command_alone(pool, sshd):
    hosts = {
        "a": {"transport": "local"},
        "b": sshd.host(state_dir=str(pool.folder / "b")),
        "c": {"transport": "celery"},
        "own": {"transport": "local", "pool": None},
    }
    more = {
        "verifiers": {
            "built": shell('test "$(cat {artifact})" = bytes', needs=["x.rack=7"]),
            "folder": shell("test -f data", path="tree"),
        },
        "facts": {"rack": {"command": ["echo", "7"]}},
    }
    pool.write("tree/data", os.urandom(9 << 20))
    chosen = ["built", "folder", pool.script("no.sh", FAILS), "memory.max-kills"]
    command = ["run", *chosen, "--subject", "v1", "--artifact", pool.write("build", "bytes"), "--json"]
    runners = [pool.runner(), pool.runner()]
    with running_worker(pool.folder / "worker", "c", pool.redis.url):
        pooled = pool.configure(hosts, **more)(*command)
        alone = pool.configure({name: {**host, "pool": None} for name, host in hosts.items()}, **more)(
            *command
        )
    assert pooled.status == 1
    assert list(pooled.verdicts.items()) == list(alone.verdicts.items())
    assert [pooled.verdicts[name, "b"] for name in ("built", "folder")] == ["PASS"] * 2
    assert sorted(host for runner in runners for host in runner.took) == ["a", "b", "c"]
    assert pool("diff", "1", "2").status == 0


def test_probes_and_sign_offs_go_through_the_runner(pool):
    pool.configure(facts={"place": {"command": ["printenv", "PLACE"]}}, verifiers={"v": shell("test $PLACE")})
    pool.runner(PLACE="there")
    [host] = pool("probe", "--on", "x.place=there", "--json").json["hosts"]
    assert host["facts"]["x.place"] == "there"
    pool.write("policy.toml", '[[require]]\nverifiers = ["v"]\non_each = ["x.place=there"]\n')
    assert pool("signoff", "policy.toml", "--subject", "v1", "--run").status == 0
    assert "matches no host" in pool("run", "v", "--on", "x.place=here").refusal
    assert "audit does not go through runners" in pool("audit").refusal


def test_a_runner_takes_no_more_than_it_has_room_for(pool):
    busy = pool.folder / "busy"
    pool.configure("abc", verifiers={"alone": shell(f"mkdir {busy}; sleep 0.3; rmdir {busy}")})
    pool.runner("--room", 1)
    assert pool("run", "alone").status == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_another_takes_over_from_a_runner_that_ends(pool, how):
    first = pool.runner()
    command, log, go = under_way(pool)
    second = pool.runner()
    first.process.send_signal(how)
    wait_until(lambda: second.took, "the takeover")
    go.touch()
    each_passed_once(pool.finish(command), log)


def test_a_frozen_runner_loses_its_share_and_does_no_harm_when_it_wakes(pool):
    first = pool.runner()
    command, log, go = under_way(pool)
    second = pool.runner()
    with frozen(first.process.pid):
        wait_until(lambda: second.took, "the takeover")
        go.touch()
        ran = pool.finish(command)
    wait_until(lambda: "finished " in first.log or "lost " in first.log, "it to wake")
    each_passed_once(ran, log)
    each_passed_once(pool("matrix", "--json"), log)


def test_the_run_ends_without_its_command(pool):
    runner = pool.runner()
    command, log, go = under_way(pool)
    command.kill()
    pool.finish(command)
    go.touch()
    wait_until(lambda: "finished " in runner.log and pool("matrix", "--json").json["finished_at"], "it")
    each_passed_once(pool("matrix", "--json"), log)


def test_ctrl_c_reaches_the_runner_and_resume_goes_on(pool):
    pool.runner()
    command, log, go = under_way(pool)
    command.send_signal(signal.SIGINT)
    assert pool.finish(command).status == 130
    assert not is_running(pid_from(pool.folder / "pid"))
    assert tuple(log.read_text().split()) == NAMES[:2]
    go.touch()
    assert pool("resume", "--retry").status == 0


def test_ctrl_c_also_reaches_a_runner_that_has_lost_the_share_but_still_runs_its_jobs(pool):
    first = pool.runner()
    command, _, _ = under_way(pool)
    second = pool.runner()
    with frozen(first.process.pid):
        wait_until(lambda: second.took, "the takeover")
    command.send_signal(signal.SIGINT)
    assert pool.finish(command).status == 130
    wait_until(lambda: not is_running(pid_from(pool.folder / "pid")), "the job to be cancelled")
    wait_until(lambda: "finished " in first.log or "lost " in first.log, "it to give up")
    assert "cancelled while it ran" in pool("matrix", "--json").cells["2", "a"]["reason"]


def test_a_failure_that_a_runner_brings_after_the_nights_report_is_the_next_nights_news(pool):
    bad, pid, go = (pool.folder / name for name in ("bad", "pid", "go"))
    slow_failure = f"echo $$ > {pid}; until [ -e {go} ]; do sleep 0.05; done; {FAILS}"
    script = pool.script("v.sh", f"if [ -e {bad} ]; then {slow_failure}; fi\n{PASSES}")
    host = {"transport": "local", "state_dir": str(pool.folder / "a"), "connect_timeout": 3}
    pool.configure({"a": host}, nightly={"verifiers": [script], "exports": ["json"]})
    runner = pool.runner()
    assert pool("nightly").status == 0
    bad.touch()
    command = pool.start("nightly", "--json")
    pid_from(pid)
    with frozen(runner.process.pid):
        go.touch()
        assert pool.finish(command).verdicts == {("v", "a"): "UNREACHABLE"}
    wait_until(lambda: pool("matrix", "--json").verdicts == {("v", "a"): "FAIL"}, "the late answer")
    assert [change["kind"] for change in pool("nightly", "--json").json["changes"]] == ["regressed"]


def test_no_runner_takes_a_share_whose_host_has_left_the_configuration(pool):
    scripts_that_wait(pool)
    command = pool.start("run", "s")
    with psycopg.connect(pool.database_url, autocommit=True) as connection:

        def is_offered():
            with suppress(psycopg.errors.UndefinedTable):
                return connection.execute("SELECT 1 FROM leases WHERE wanted").fetchone()

        wait_until(is_offered, "the offer")
        command.kill()
        pool.finish(command)
        ran = pool.configure("b")("resume", "--json")
        assert "no longer in the configuration" in ran.cells["1", "a"]["reason"]
        assert not is_offered()


def test_a_local_hosts_journal_that_stayed_with_its_runner_is_blamed_on_that_runner(pool):
    pool.configure({"a": {"transport": "local"}})
    first = pool.runner()
    command, _, go = under_way(pool)
    pool.runner()
    first.process.terminate()
    cell = pool.finish(command).cells["2", "a"]
    go.touch()
    assert cell["reason"].startswith(f"interrupted: the runner {first.name} was stopped, and the journal")


def test_a_restart_of_the_database_or_the_broker_costs_nobody_a_share(pool):
    with running_postgres() as postgres:
        pool.env["VERIFLEET_DB"] = pool.database_url = postgres.new_database()
        runners = [pool.runner(), pool.runner()]
        command, log, go = under_way(pool)
        pool.redis.kill()
        postgres.kill()
        wait_until(lambda: all("trying again" in runner.log for runner in runners), "them to notice")
        postgres.start()
        go.touch()
        each_passed_once(pool.finish(command), log)
        assert pool("run", NAMES[0]).status == 0  # with no notice from the broker
    assert [host for runner in runners for host in runner.took] == ["a", "a"]


def test_no_runner_another_release_and_a_dead_runner_are_each_named(pool, tmp_path):
    pool.configure({"a": {"transport": "lab", "kernel": "6.12", "connect_timeout": 1}})

    def reason():
        ran = pool("run", pool.script("yes.sh", PASSES), "--json")
        [cell] = ran.cells.values()
        assert (ran.status, cell["verdict"]) == (3, "UNREACHABLE")
        return cell["reason"]

    assert reason() == "not started: the pool p has no runner"
    assert checks(pool)["pool p"]["state"] == "problem"
    edited = shutil.copytree(Path(verifleet.__file__).parent, tmp_path / "edited/verifleet")
    (edited / "more.py").write_text("# edited")
    other = pool.runner(PYTHONPATH=str(edited.parent))
    assert f"the runner {other.name} of the pool p is of another release" in reason()
    assert "another release" in checks(pool)[f"runner {other.name}"]["detail"]
    other.kill()
    assert f"the runner {other.name} is dead" in reason()
    assert "dead" in checks(pool)[f"runner {other.name}"]["detail"]
    assert not other.took
    pool.configure({"own": {"transport": "local", "pool": None}})
    assert pool("doctor").status == 0  # the pool is no longer used
    pool.configure()

    new = pool.runner()
    listed = {topic: check["state"] for topic, check in checks(pool).items() if topic.startswith("runner")}
    assert listed == {f"runner {new.name}": "ok"}


def test_a_runner_with_no_room_on_its_disk_gives_the_share_to_another(pool, tmp_path):
    pool.configure(verifiers={"v": shell("test -f {artifact}")})
    (tmp_path / "file").touch()
    broken = pool.runner(VERIFLEET_BLOBS=str(tmp_path / "file"))
    command = pool.start("run", "v", "--subject", "v1", "--artifact", pool.write("build", "bytes"))
    wait_until(lambda: "gave 1:a back: Cannot store" in broken.log, "it to fail")
    pool.runner()
    assert pool.finish(command).status == 0


def test_a_blob_that_was_damaged_on_the_way_is_never_used_and_the_next_run_mends_it(pool):
    pool.configure(verifiers={"v": shell("test -f {artifact}")})
    command = ["run", "v", "--subject", "v1", "--artifact", pool.write("build", "bytes"), "--json"]
    first = pool.runner()
    assert pool(*command).status == 0
    first.process.terminate()
    assert first.process.wait() == 0
    with psycopg.connect(pool.database_url) as connection:
        connection.execute("UPDATE shared_pieces SET data = 'other'")
    pool.configure("b", verifiers={"v": shell("test -f {artifact}")}).runner()
    assert pool(*command).verdicts == {("v", "b"): "ERROR"}
    assert pool(*command).status == 0


def test_each_run_has_a_runner_mend_its_damaged_blobs_and_drop_its_old_ones(pool, tmp_path):
    def run_on(host, content):
        pool.configure(host, verifiers={"v": shell(f'test "$(cat {{artifact}})" = {content}')})
        return pool("run", "v", "--artifact", pool.write("build", content)).status

    pool.runner(VERIFLEET_BLOBS=str(tmp_path / "kept"))
    assert run_on("a", "first") == 0
    [copy] = (tmp_path / "kept").glob("*/sha256-*")
    copy.write_text("spoil")
    assert run_on("b", "first") == 0
    os.utime(copy, (0, 0))
    assert run_on("a", "second") == 0
    assert not copy.exists()


def test_the_acls_let_a_runner_serve_its_own_pool_alone(pool, tmp_path):
    pool.configure({"c": {"transport": "celery"}, "far": {"transport": "celery", "pool": "q"}})
    rules = pool.folder / pool.write("acl", pool("acl").stdout)
    with running_redis(tmp_path / "guarded", "--aclfile", rules) as redis:

        def login(user):
            return redis.url_for(user, (pool.folder / ".verifleet/passwords" / user).read_text().strip())

        pool.env["VERIFLEET_BROKER"] = login("coordinator")
        runner = pool.runner(broker=login("runner-p"))
        with running_worker(tmp_path / "worker", "c", login("host-c")):
            assert pool("run", pool.script("yes.sh", PASSES), "--on", "c").status == 0
        assert "NOPERM" not in runner.log
        assert "denies this user" in pool("runner", "--pool", "q", "--broker", login("runner-p")).refusal
        assert "denies this user" in pool("worker", "--host", "far", "--broker", login("runner-p")).refusal
    with psycopg.connect(pool.database_url) as connection:
        [(terms,)] = connection.execute("SELECT terms FROM leases")
    assert b"redis" not in terms


def test_a_pool_needs_a_broker_and_a_runner_a_database(project):
    project.configure({"a": {"transport": "local", "pool": "p"}})
    assert "The pool p has no broker" in project("probe").refusal
    assert "Give --db" in project("runner", "--pool", "p", "--broker", "redis://127.0.0.1:1").refusal


def test_a_command_with_no_pool_imports_no_celery(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    ran = project("run", project.script("yes.sh", PASSES))
    assert ran.status == 0 and "sqlalchemy" in ran.stderr
    assert "celery" not in ran.stderr and "redis" not in ran.stderr


def test_a_command_that_waits_for_room_says_so_on_a_terminal(pool):
    pool.runner("--room", 1)
    busy, _, go = under_way(pool)
    ours, theirs = pty.openpty()
    command = [pool.python, "-m", "verifleet", "probe"]
    with subprocess.Popen(
        command, cwd=pool.folder, env=pool.env, stdout=subprocess.PIPE, stderr=theirs
    ) as probe:
        os.close(theirs)
        with open(ours) as terminal:
            said = terminal.readline()
            go.touch()
            probe.communicate()
    assert said.startswith("pool p: its runners have no room yet")
    assert (probe.returncode, pool.finish(busy).status) == (0, 0)
