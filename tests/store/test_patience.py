"""The database goes away while verifiers run. They finish, and no FAIL is lost."""

import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.project import FAILS, PASSES
from tests.support.waiting import is_running, pid_from, wait_until
from verifleet.errors import StoreError, StoreOutage
from verifleet.store import open_store
from verifleet.store.patience import Patience


@pytest.fixture
def start(project):
    """Hosts a and b each run a verifier until the file of their name appears. a's passes, and b's fails."""
    here = project.folder
    project.configure({name: {"transport": "local", "via": ["env", f"NAME={name}"]} for name in "ab"})
    wait = f"echo $PPID > {here}/$NAME.pid; until [ -e {here}/$NAME ]; do sleep 0.05; done"
    project.script("v.sh", f"{wait}; if [ $NAME = b ]; then {FAILS}; fi; {PASSES}")

    def start():
        coordinator = project.start("run", "v.sh", "--json")
        return coordinator, [pid_from(here / f"{name}.pid") for name in "ab"]

    yield start
    for name in "ab":
        project.write(name, "")


@pytest.fixture
def doors(postgres, project):
    """Shuts or opens the project's own database, as a restart of the server would."""
    url = project.env["VERIFLEET_DB"] = postgres.new_database()
    name = url.rpartition("/")[2]

    def doors(state):
        with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS {state == 'open'}")
            if state == "shut":
                admin.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
                )

    return doors


DUE = {("v", "a"): "PASS", ("v", "b"): "FAIL"}


def test_an_absence_of_postgresql_is_waited_out(project, start, doors):
    coordinator, _ = start()
    doors("shut")
    project.write("a", "")
    assert "trying again" in coordinator.stderr.readline()
    project.write("b", "")
    doors("open")
    ran = project.finish(coordinator)
    assert (ran.status, ran.verdicts) == (1, DUE)


def test_a_lock_that_outlasts_sqlites_own_wait_is_waited_out(project, start):
    coordinator, _ = start()
    with closing(sqlite3.connect(project.folder / ".verifleet/verifleet.db", timeout=60)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        project.write("a", "")
        assert "locked" in coordinator.stderr.readline()
    project.write("b", "")
    ran = project.finish(coordinator)
    assert (ran.status, ran.verdicts) == (1, DUE)


def test_when_patience_ends_no_verifier_is_cancelled_and_resume_collects_them(project, start, doors):
    project.env["VERIFLEET_DB_PATIENCE"] = "0.5"
    coordinator, (a, b) = start()
    doors("shut")
    project.write("a", "")
    wait_until(lambda: not is_running(a), "the coordinator to give up on a's result")
    assert is_running(b)
    project.write("b", "")
    ran = project.finish(coordinator)
    assert (ran.status, "`verifleet resume`" in ran.stderr.splitlines()[-1]) == (2, True)
    doors("open")
    assert project("resume", "--json").verdicts == DUE


def test_what_no_host_keeps_is_waited_for_after_the_rest_has_been_given_up():
    patience, failures = Patience(seconds=0), iter(range(5))

    def commit():
        if next(failures, None) is not None:
            raise StoreOutage("away")
        return "stored"

    with pytest.raises(StoreError, match="resume"):
        patience.insist(commit)
    assert patience.insist(commit, for_good=True) == "stored"


def test_the_matrix_of_a_finished_run_is_waited_for(project, doors):
    project.script("v.sh", PASSES)
    assert project("run", "v.sh").status == 0
    said = []

    def reopen(words):
        said.append(words)
        doors("open")

    with open_store(project.env["VERIFLEET_DB"], Patience(say=reopen)) as store:
        doors("shut")
        assert [cell.verdict for cell in store.outcome_of(1).cells] == ["PASS"]
    assert "trying again" in said[0]
