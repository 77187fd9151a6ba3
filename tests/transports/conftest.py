import pytest


@pytest.fixture(scope="module", params=["local", "ssh"])
def reach(request):
    """For each transport, a function that configures a project with the one host `h`."""
    table = request.getfixturevalue("sshd").host() if request.param == "ssh" else {"transport": "local"}
    return lambda project, **more: project.configure({"h": {**table, **more}})
