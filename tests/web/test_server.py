import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest
from fastapi.testclient import TestClient

from tests.support.browser import serving
from verifleet.errors import UsageError
from verifleet.store.browsing import ReadOnlyDatabase
from verifleet.store.results import Results
from verifleet.web import site
from verifleet.web.access import Access
from verifleet.web.server import create_app

TOKEN = "correct-horse-battery"
PATHS = ["/", "/runs", "/runs/1", "/runs/2/panel?host=new", "/api/runs", "/api/runs/latest", "/nothing"]


@contextmanager
def client_of(project, access=None):
    """The application alone: nothing listens, whatever address `access` names."""
    with closing(ReadOnlyDatabase(project.database_url)) as database:
        yield TestClient(create_app(database, access or Access.checked("127.0.0.1")), "http://localhost")


@pytest.fixture(scope="module")
def client(fleet):
    with client_of(fleet) as opened:
        yield opened


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("runs/1", "matrix 1"),
        ("runs/latest/cell?verifier=memory.peak&host=new", "show memory.peak new"),
        ("runs/latest/diff", "diff"),
        ("history?verifier=memory.peak&last=2", "history memory.peak --last 2"),
    ],
)
def test_the_api_answers_as_the_command_does(client, fleet, path, command):
    printed, served = fleet(*command.split(), "--json").json, client.get(f"/api/{path}").json()
    assert served == printed


def test_the_api_ranks_hosts_and_lists_runs_a_page_at_a_time(client, monkeypatch):
    ranked = client.get("/api/runs/2/where?verifier=memory.peak").json()["hosts"]
    assert {host["host"]: host["standing"] for host in ranked} == {
        "mid": "proven",
        "new": "proven",
        "old": "no",
    }
    monkeypatch.setattr(site, "RUNS_AT_ONCE", 1)
    first = client.get("/api/runs").json()
    assert first["runs"][0]["counts"] == {"PASS": 4, "FAIL": 1, "BLOCKED": 6, "ERROR": 1, "UNREACHABLE": 0}
    assert 'href="/runs?before=2"' in client.get("/runs").text
    second = client.get("/api/runs", params={"before": first["before"]}).json()
    assert ([run["subject"] for run in second["runs"]], second["before"]) == (["rc0"], None)


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("runs/3", 404, "The latest is 2"),
        ("runs/" + "9" * 30, 404, "Give its number"),
        ("runs/2/cell?verifier=memory.peak", 400, "host"),
        ("runs/2/cell?verifier=memory.peak&host=gone", 404, "was not run on"),
        ("runs/2/where?verifier=%00", 404, "no verifier named"),
        ("runs?before=soon", 400, "before"),
        ("history?verifier=gone", 404, "No run has"),
        ("docs", 404, "nothing at this address"),
    ],
)
def test_a_bad_request_is_told_why(client, path, status, said):
    response = client.get(f"/api/{path}")
    assert response.status_code == status
    assert said in response.json()["error"]


@pytest.mark.parametrize("path", PATHS)
def test_every_answer_has_a_strict_policy_and_only_reading_is_allowed(client, path):
    policy = client.get(path).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert {client.request(method, path).status_code for method in ("POST", "PUT", "DELETE")} == {405}


def test_simultaneous_readers_share_one_reading_of_the_run(fleet, monkeypatch):
    read, matrix = [], Results.matrix
    monkeypatch.setattr(Results, "matrix", lambda *given: read.append(given) or matrix(*given))
    with client_of(fleet) as client, ThreadPoolExecutor(8) as readers:
        pages = set(readers.map(lambda _: client.get("/runs/2").text, range(8)))
    assert (len(pages), len(read)) == (1, 1)


def test_a_page_is_sent_again_only_when_it_has_changed(project, past):
    past.series("PASS")
    with client_of(project) as client:
        known = {"If-None-Match": client.get("/").headers["etag"]}
        assert client.get("/", headers=known).status_code == 304
        past.series("FAIL")
        assert "1 verifier failed" in client.get("/", headers=known).text
        assert 'href="/runs/2" rel="next"' in client.get("/runs/1", headers=known).text


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *(
            (name, 200)
            for name in ("localhost:9", "127.0.0.2", "[::1]:80", "192.0.2.7", "Matrix.Example.:443")
        ),
        *((name, 400) for name in ("other.example", "localhost.example", "127.0.0.1.example", "192.0.2.8")),
        *((name, 400) for name in ("", "localhost@other.example", "localhost:x")),
    ],
)
def test_the_host_header_must_name_this_server(fleet, host, status):
    with client_of(fleet, Access.checked("192.0.2.7", ["matrix.example"], TOKEN)) as client:
        assert client.get("/api/runs", headers={"Host": host}, auth=("", TOKEN)).status_code == status


def test_with_a_token_nothing_is_shown_without_it(fleet):
    with client_of(fleet, Access.checked("0.0.0.0", token=TOKEN)) as client:
        assert {client.get(path).status_code for path in PATHS} == {401}
        for wrong in ("Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN, b"Basic \xff", b"Bearer \xff"):
            assert client.get("/", headers={"Authorization": wrong}).status_code == 401
        assert client.get("/", auth=(TOKEN, "")).status_code == 401
        assert client.get("/", auth=("anyone", TOKEN)).status_code == 200
        assert client.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        *(((address,), "needs a token") for address in ("0.0.0.0", "::", "192.0.2.7")),
        (("0.0.0.0", (), ""), "needs a token"),
        (("0.0.0.0", (), "short"), "at least 16"),
        (("matrix.example",), "not an IP address"),
        (("127.0.0.1", ["*"]), "not a host name"),
    ],
)
def test_unsafe_settings_are_refused(settings, said):
    with pytest.raises(UsageError, match=said):
        Access.checked(*settings)


def test_the_command_takes_its_token_from_the_environment_and_never_prints_it(project, past):
    past.series("PASS")
    project.env["VERIFLEET_TOKEN"] = TOKEN
    with serving(project) as address, httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        assert address.startswith("http://127.0.0.1:")
        assert client.get("/api/runs/1").status_code == 401
        assert client.get("/api/runs/1", auth=("", TOKEN)).json()["cells"][0]["verdict"] == "PASS"
    assert project.served.status == 130
    assert TOKEN not in project.served.stdout + project.served.stderr


def test_a_port_in_use_is_refused(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in project("serve", "--port", taken.getsockname()[1]).refusal


def test_a_database_that_turns_unreadable_is_explained(project, past):
    past.series("PASS")
    with client_of(project) as client:
        with closing(sqlite3.connect(past.store.database.name)) as other, other:
            other.execute("UPDATE alembic_version SET version_num = 'future'")
        response = client.get("/")
    assert (response.status_code, "newer than this program" in response.text) == (503, True)
