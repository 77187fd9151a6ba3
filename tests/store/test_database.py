import psycopg
import pytest

from tests.support.project import FAILS, PASSES
from tests.support.waiting import free_port
from verifleet.errors import StoreError
from verifleet.hosts.host import Host
from verifleet.store import open_store
from verifleet.store.database import Database


def test_two_coordinators_share_a_database_and_a_host(url, project):
    project.env["VERIFLEET_DB"] = url
    here = project.folder
    for name, other, end in (("a", "b", PASSES), ("b", "a", FAILS)):  # neither ends unless both run at once
        project.script(
            f"{name}.sh", f"touch {here}/{name}; until [ -e {here}/{other} ]; do sleep 0.1; done; {end}"
        )
    running = [project.start("run", script, "--json") for script in ("a.sh", "b.sh")]
    first, second = map(project.finish, running)
    assert (first.verdicts, second.verdicts) == ({("a", "here"): "PASS"}, {("b", "here"): "FAIL"})
    assert project("matrix", first.json["run"], "--json").verdicts == first.verdicts
    assert project("resume", second.json["run"], "--json").verdicts == second.verdicts


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgresql://tester:hunter2-wrong@127.0.0.1:{port}/postgres", "authentication failed"),
        ("postgres://tester:hunter2-postgres@127.0.0.1:{port}/absent", "does not exist"),
        ("postgresql://tester@127.0.0.1:{closed}/x?password=hunter2", "refused"),
        ("postgresql://tester:a@hunter2@127.0.0.1:{port}/postgres", "%40"),
        ("postgresql://tester:hunter2@127.0.0.1:port/postgres", "cannot be read"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(postgres, project, url, advice):
    said = project("matrix", "--db", url.format(port=postgres.port, closed=free_port())).refusal
    assert advice in said
    assert "hunter2" not in said


def test_a_connection_that_the_server_dropped_is_replaced(postgres):
    url = postgres.new_database()
    with open_store(url) as store, psycopg.connect(url) as other:
        first = store.delivery.record_probe(Host("h", "local"), {})
        rest = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert other.execute(f"SELECT pg_terminate_backend(pid, 60000) {rest}").fetchall()
        assert store.delivery.record_probe(Host("h", "local"), {}) > first


def test_a_path_that_lacks_the_third_slash_is_told_so():
    with pytest.raises(StoreError, match="three slashes"):
        Database("sqlite://results/all.db")


def test_a_tilde_in_a_url_is_the_home_folder_unless_a_database_is_already_in_one_of_that_name(project):
    project.env["HOME"] = str(project.folder / "home")
    script = project.script("a.sh", PASSES)
    assert project("run", script, "--db=sqlite:///~/new.db", "--json").json["run"] == 1
    assert (project.folder / "home/new.db").is_file() and not (project.folder / "~").exists()

    project("run", script, "--db=sqlite:///./~/old.db")
    assert project("run", script, "--db=sqlite:///~/old.db", "--json").json["run"] == 2
