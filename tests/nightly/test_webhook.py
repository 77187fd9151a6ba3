import base64

import pytest

from tests.support.waiting import free_port
from tests.support.webhook import SECRET, running_webhook
from verifleet.nightly.webhook import Outbox


@pytest.fixture
def outbox(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    box = Outbox(tmp_path)
    for night in (2, 1):
        box.add(str(night), {"night": night})
    return box


@pytest.mark.parametrize(("status", "said"), [(500, "status 500"), (302, "status 302"), (None, "no HTTP")])
def test_what_the_webhook_did_not_take_is_sent_next_time_in_order(outbox, status, said):
    with running_webhook() as hook:
        hook.status = status
        problem = outbox.send(hook.url)
        assert said in problem
        assert SECRET not in problem
        hook.status = 200
        assert [outbox.send(hook.url), outbox.send(hook.url)] == [None, None]
    assert hook.taken == [{"night": 1}, {"night": 2}]


def test_a_closed_port_loses_nothing(outbox):
    assert outbox.send(f"http://127.0.0.1:{free_port()}/{SECRET}") == "Connection refused"
    assert len(outbox.waiting()) == 2


def test_a_login_in_the_url_is_sent_as_basic_authentication(outbox):
    with running_webhook() as hook:
        assert outbox.send(hook.url.replace("//", "//ci:p%40ss@")) is None
    assert base64.b64decode(hook.login.removeprefix("Basic ")) == b"ci:p@ss"
