import shutil
import sqlite3
from contextlib import closing

from tests.support.project import PASSES
from tests.support.redis import running_redis
from tests.support.waiting import free_port
from tests.support.worker import running_worker


def findings(ran):
    return {check["topic"]: check for check in ran.json["checks"]}


def states(ran):
    return {topic: check["state"] for topic, check in findings(ran).items()}


def test_a_sound_fleet_is_ok_and_gets_no_database(project, sshd, tmp_path):
    hosts = {"here": {"transport": "local"}, "far": sshd.host(), "edge": {"transport": "celery"}}
    with running_redis(tmp_path / "redis") as redis, running_worker(tmp_path / "worker", "edge", redis.url):
        ran = project.configure(hosts, broker=redis.url, nightly={"on": "here"})("doctor", "--json")
    topics = ["verifiers", "database", "nightly", "ssh programs", "broker", *(f"host {h}" for h in hosts)]
    assert (ran.status, states(ran)) == (0, dict.fromkeys(topics, "ok"))
    assert not (project.folder / ".verifleet").exists()


def test_every_problem_is_reported_in_one_go_with_its_next_step(project, sshd):
    hosts = {
        "liar": {"transport": "local", "promises": "kernel.version<3"},
        "gone": {**sshd.host(), "address": f"127.0.0.1:{free_port()}"},
        "edge": {"transport": "celery"},
    }
    broker = f"redis://me:hunter2@127.0.0.1:{free_port()}/0"
    project.configure(hosts, broker=broker, verifiers={"lost": {"path": "lost.sh"}}, nightly={"repeats": -1})
    ran = project("doctor", "--db", f"sqlite:///{project.write('file', '')}/below.db", "--json")
    problems = {topic for topic, check in findings(ran).items() if check["state"] == "problem"}
    assert problems == {"verifiers", "database", "nightly", "broker", "host liar", "host gone"}
    assert all(findings(ran)[topic]["remedy"] for topic in problems)
    assert (ran.status, states(ran)["host edge"]) == (3, "unchecked")
    assert "hunter2" not in ran.stdout + ran.stderr


def test_a_guest_that_was_not_started_is_not_called_ok(project):
    ran = project.configure({"k": {"transport": "lab", "kernel": "6.12"}})("doctor")
    assert "unchecked  host k: not started without --boot" in ran.stdout
    assert (ran.status, ran.stdout.splitlines()[-1]) == (0, "0 problems, 3 ok, 1 unchecked")


def test_the_labs_missing_programs_are_named_together(project):
    (project.folder / "bin").mkdir()
    (project.folder / "bin/ssh").symlink_to(shutil.which("ssh"))
    project.env["PATH"] = str(project.folder / "bin")
    ran = project.configure({"k": {"transport": "lab", "kernel": "6.12"}})("doctor", "--boot", "--json")
    packages = set(findings(ran)["lab programs"]["remedy"].split())
    assert {"qemu-system-x86", "mmdebstrap"} <= packages
    assert (ran.status, states(ran)["host k"]) == (3, "unchecked")


def test_an_older_database_is_not_upgraded_and_a_newer_one_is_a_problem(project):
    project("run", project.script("ok.sh", PASSES))
    assert findings(project("doctor", "--json"))["database"]["detail"].endswith("is current")
    with closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db", isolation_level=None)) as db:
        for revision, words in (("0001", "will be upgraded"), ("9999", "newer than this program")):
            db.execute("UPDATE alembic_version SET version_num = ?", [revision])
            assert words in findings(project("doctor", "--json"))["database"]["detail"]
            assert db.execute("SELECT * FROM alembic_version").fetchall() == [(revision,)]
