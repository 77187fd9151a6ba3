import pytest

from tests.support.postgres import running_postgres


@pytest.fixture(scope="package")
def postgres():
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
