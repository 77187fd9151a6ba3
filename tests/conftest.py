import signal
import sys

import pytest

pytest.register_assert_rewrite("tests.support")


# The agent's tests also run on Python 3.8, so nothing newer is imported until a fixture is used.
@pytest.fixture
def project(tmp_path):
    from tests.support.project import Project

    return Project(tmp_path / "project").configure()


@pytest.fixture(params=["fabric", "ssh"])
def ssh_client(request):
    """Each key of `tests.support.sshd.CLIENTS`."""
    return request.param


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    from tests.support.sshd import running_sshd

    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_url(request, tmp_path_factory):
    """Makes the URL of an empty database."""
    if request.param == "sqlite":
        return lambda: f"sqlite:///{tmp_path_factory.mktemp('store') / 'test.db'}"
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def url(new_url):
    return new_url()


def pytest_configure(config):
    # A shell starts `make test &` with SIGINT ignored, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.version_info >= (3, 11):  # noqa: UP036 - the run on 3.8 has no Hypothesis
        from hypothesis import HealthCheck, settings

        quiet = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
        settings.register_profile("seeded", derandomize=True, max_examples=200, **quiet)
        settings.register_profile("fuzz", derandomize=False, max_examples=20_000, **quiet)
        settings.load_profile(config.getoption("--hypothesis-profile") or "seeded")
