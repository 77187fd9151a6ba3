import pytest

from tests.support.browser import chromium, watched_page
from tests.support.past import Past, facts
from tests.support.project import Project
from verifleet.store import open_store


# Not for the session: Playwright keeps an event loop running in this thread, where other tests need theirs.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def past(project):
    with open_store(project.database_url) as store:
        yield Past(store)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two nights. In the second, `new` has another kernel and fails, and `old` has lost its swap."""
    project = Project(tmp_path_factory.mktemp("fleet")).configure()
    rows = {
        "core.moves": ("PASS", "PASS", "PASS"),
        "memory.peak": ("BLOCKED", "PASS", "PASS"),
        "memory.reset": ("BLOCKED", "BLOCKED", "BLOCKED"),
        "swap.counts": ("PASS", "BLOCKED", "BLOCKED"),
    }
    seen = {
        "old": facts("5.10.9", cgroup__mode="hybrid", swap__bytes=1 << 28),
        "mid": facts("6.1.5", container=True),
        "new": facts("6.12.1"),
    }
    with open_store(project.database_url) as store:
        for night in range(2):
            hosts = {host: {name: row[n] for name, row in rows.items()} for n, host in enumerate(seen)}
            Past(store).run(hosts, kind="nightly", subject=f"rc{night}", seen=seen, printed=b"all it printed")
            rows |= {
                "memory.peak": ("BLOCKED", "PASS", "FAIL PASS"),
                "swap.counts": ("ERROR", *["BLOCKED"] * 2),
            }
            seen |= {"old": facts("5.10.9", cgroup__mode="hybrid"), "new": facts("6.12.2")}
    return project
