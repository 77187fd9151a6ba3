import pytest

pytest.register_assert_rewrite("tests.support")


# The agent's tests also run on Python 3.8, so nothing newer is imported until a fixture is used.
@pytest.fixture
def project(tmp_path):
    from tests.support.project import Project

    return Project(tmp_path / "project").configure()


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    from tests.support.sshd import running_sshd

    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server
