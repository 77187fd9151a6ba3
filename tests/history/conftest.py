import pytest

from tests.support.past import Past
from tests.support.postgres import running_postgres
from verifleet.store import open_store


@pytest.fixture(scope="package")
def server():
    with running_postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def past(request, tmp_path):
    sqlite = request.param == "sqlite"
    url = f"sqlite:///{tmp_path}/db" if sqlite else request.getfixturevalue("server").new_database()
    with open_store(url) as store:
        yield Past(store)
