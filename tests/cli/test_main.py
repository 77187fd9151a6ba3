"""Exit status 1 means a FAIL. Verifleet's own trouble is one line, and another status."""

import os
import resource
import subprocess
import sys
import threading

import psycopg
import pytest

from tests.support.project import FAILS, PASSES
from verifleet import config
from verifleet.catalogue import lookup
from verifleet.hosts import selection
from verifleet.runs import dispatch, exchange
from verifleet.store import open_store


def command(project, *arguments, shell="", **options):
    argv = ["sh", "-c", f'exec "$@" {shell}', "sh", sys.executable, "-m", "verifleet", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(argv, cwd=project.folder, env=project.env, text=True, **options)


@pytest.mark.parametrize("arguments", [["run", "v.sh"], ["run", "v.sh", "--json"], ["--help"]], ids=" ".join)
@pytest.mark.parametrize("where", [">/dev/full", ">&-", "a pipe that nobody reads"])
def test_output_that_cannot_be_written(project, arguments, where):
    project.script("v.sh", PASSES)
    reader, writer = os.pipe()
    os.close(reader)
    done = command(project, *arguments, shell=where if where[0] == ">" else "", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "standard output" in done.stderr
    assert arguments[0] != "run" or project("matrix").status == 0


@pytest.mark.parametrize("where", ["2>/dev/full", "2>&- <&-"])
def test_remarks_that_cannot_be_written_change_no_status(project, where):
    assert command(project, "run", project.script("v.sh", PASSES), shell=where).returncode == 0
    assert command(project, "run", "absent", shell=where).returncode == 2


@pytest.mark.parametrize(
    ("limit", "amounts"),
    [
        (resource.RLIMIT_NOFILE, (5, 8, 14, 22)),
        (resource.RLIMIT_DATA, (12 << 20, 30 << 20, 60 << 20, 90 << 20)),
    ],
    ids=["descriptors", "memory"],
)
def test_running_out_of_something(project, limit, amounts):
    project.configure({f"h{number}": {"transport": "local"} for number in range(8)}).script("v.sh", PASSES)
    statuses = set()
    for most in amounts:
        done = command(project, "run", "v.sh", preexec_fn=lambda n=most: resource.setrlimit(limit, (n, n)))
        assert "Traceback" not in done.stderr, done.stderr
        statuses.add(done.returncode)
    assert 2 in statuses and statuses <= {0, 2, 3}


def verdicts_of_a_run(project):
    state = {"transport": "local", "state_dir": str(project.folder / "state")}
    loaded = config.load(project.configure(dict.fromkeys("abc", state)).folder / "verifleet.toml")
    verifiers = lookup.select(loaded, [str(project.folder / project.script("v.sh", f"sleep 0.3; {FAILS}"))])
    with open_store(project.database_url) as store:
        run = dispatch.run(store, verifiers, selection.select(loaded.hosts, []))
        return {cell.host: (cell.verdict, cell.result.reason) for cell in store.results.matrix(run).cells}


def test_with_no_more_threads_the_hosts_take_turns(project, monkeypatch):
    start, allowed = threading.Thread.start, iter([True])

    def only_once(thread):
        if not next(allowed, False):
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", only_once)
    assert verdicts_of_a_run(project) == dict.fromkeys("abc", ("FAIL", "it did not hold"))


def test_an_unforeseen_fault_on_one_host_cancels_no_other(project, monkeypatch):
    real = exchange.open_agent

    def open_agent(host, stop):
        if host.name == "a":
            raise MemoryError
        return real(host, stop)

    monkeypatch.setattr(exchange, "open_agent", open_agent)
    found = verdicts_of_a_run(project)
    assert found.pop("a") == ("UNREACHABLE", "not started: Verifleet itself could not go on (MemoryError)")
    assert found == dict.fromkeys("bc", ("FAIL", "it did not hold"))


@pytest.mark.parametrize(
    ("encoding", "stored"), [("SQL_ASCII", "é пик"), ("LATIN1", r"é \u043f\u0438\u043a")]
)
def test_postgresql_in_another_encoding_loses_no_result(project, postgres, encoding, stored):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {encoding.lower()} ENCODING '{encoding}' TEMPLATE template0")
    project.env["VERIFLEET_DB"] = postgres.url(encoding.lower())
    ran = project("run", project.script("v.sh", FAILS.replace("it did not hold", "é пик")), "--json")
    assert (ran.status, ran.cells["v", "here"]["reason"]) == (1, stored)
    named = project("run", project.script("пик.sh", PASSES))
    assert named.status == 0 if encoding == "SQL_ASCII" else "cannot hold the name" in named.refusal


@pytest.mark.parametrize("trouble", ["BrokenPipeError(32, 'Broken pipe')", "EOFError()"])
def test_trouble_that_click_would_take_for_its_own(project, trouble):
    program = (
        "from verifleet.cli import context, main\n"
        f"def fail(*_): raise {trouble}\n"
        "context.open_store = fail\n"
        "main.main()"
    )
    argv = [sys.executable, "-c", program, "matrix"]
    done = subprocess.run(argv, cwd=project.folder, env=project.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr


def test_a_second_ctrl_c_during_the_clean_up_prints_no_traceback():
    program = """
import atexit, signal
from verifleet.cli import main

main._run = lambda: signal.raise_signal(signal.SIGINT)
atexit.register(signal.raise_signal, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
main.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (130, 1), done.stderr
