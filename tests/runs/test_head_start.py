"""Logins that begin before the store is open."""

import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.support.project import PASSES
from tests.support.sshd import CLIENTS, running_sshd
from tests.support.waiting import is_running, pid_from, wait_until
from verifleet import config
from verifleet.runs import head_start
from verifleet.runs.head_start import HeadStart


@pytest.fixture
def server(tmp_path):
    with running_sshd(tmp_path / "sshd", "LogLevel VERBOSE") as running:
        yield running


def logins(server):
    return (server.folder / "log").read_text().count("Accepted publickey")


def host_of(project, server, **more):
    project.configure({"h": server.host(**more)})
    return config.load(project.folder / "verifleet.toml").hosts["h"]


@contextmanager
def locked_database(project):
    project.script("a.sh", f"echo >> {project.folder}/starts; {PASSES}")
    with closing(sqlite3.connect(project.folder / "locked.db")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield ("run", "a.sh", "--db", f"sqlite:///{project.folder}/locked.db")


def test_a_host_is_entered_once_and_runs_nothing_until_its_cells_are_stored(project, server, ssh_client):
    host_of(project, server, ssh_args=CLIENTS[ssh_client])
    with locked_database(project) as arguments:
        command = project.start(*arguments)
        wait_until(lambda: logins(server), "the login")
        assert not (project.folder / "starts").exists()
    assert project.finish(command).status == 0
    assert (logins(server), (project.folder / "starts").read_text()) == (1, "\n")


def test_ctrl_c_before_the_run_is_planned_runs_nothing(project, server, ssh_client):
    host_of(project, server, ssh_args=CLIENTS[ssh_client])
    with locked_database(project) as arguments:
        command = project.start(*arguments)
        wait_until(lambda: logins(server), "the login")
        command.send_signal(signal.SIGINT)
    assert project.finish(command).status == 130
    assert not (project.folder / "starts").exists()


def test_a_login_that_nobody_took_over_is_ended(project, server, ssh_client):
    via = ["sh", "-c", f'echo $$ > {project.folder}/pid; exec "$@"', "sh"]
    with closing(HeadStart([host_of(project, server, via=via, ssh_args=CLIENTS[ssh_client])])) as early:
        early._logins["h"].result(60)
        shell = pid_from(project.folder / "pid")
        assert is_running(shell)
    wait_until(lambda: not is_running(shell), "the agent to end")


def test_a_login_that_failed_long_ago_is_tried_again(project, server, monkeypatch):
    trusted = server.known_hosts.read_text()
    server.known_hosts.write_text("")
    host = host_of(project, server)
    with closing(HeadStart([host])) as early:
        assert "is unknown" in str(early._logins["h"].exception(60))
        server.known_hosts.write_text(trusted)
        monkeypatch.setattr(head_start, "_FRESH_SECONDS", 0)
        with early.open_agent(host, early.stop) as agent:
            assert agent.probe([]).facts["kernel.release"]


def test_a_host_whose_login_got_no_thread_is_entered_later(project, server, monkeypatch):
    monkeypatch.setattr(head_start.background, "start", lambda work: None)
    host = host_of(project, server)
    with closing(HeadStart([host])) as early, early.open_agent(host, early.stop) as agent:
        assert agent.probe([]).facts["kernel.release"]


def test_a_pools_host_is_left_to_its_runner(project, server):
    project.configure({"h": server.host(pool="far")}, broker="redis://127.0.0.1:1")
    with closing(HeadStart(config.load(project.folder / "verifleet.toml").hosts.values())) as early:
        assert not early._logins
