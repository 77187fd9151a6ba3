import pytest

from tests.support.cable import Cable
from tests.support.project import PASSES
from tests.support.waiting import wait_until
from verifleet.lab import guests
from verifleet.lab.spec import GuestSpec

SCRATCH = {"needs": ["memory.hierarchy=v2"], "env": {"CGROUP": "{scratch}"}}

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def guest():
    with guests.running(GuestSpec(), idle=True) as guest:
        yield guest


@pytest.fixture
def cable(guest, project):
    """To the guest's unprivileged login, which does not linger, and whose scratch comes from its systemd."""
    with Cable(guest.port) as cable:
        host = cable.ssh_host(guest, "user", guest.identity_file, project.folder)
        project.configure({"g": {**host, "scratch": True, "connect_timeout": 120}})
        yield cable


def written(guest, path):
    return wait_until(lambda: guest.run(f"cat {path}", check=False).stdout, path, seconds=600)


def test_a_users_30_second_verifier_outlives_its_link_and_is_collected(guest, cable, project):
    body = f"id -un >> /tmp/starts; sleep 30; test -d $CGROUP && {PASSES}; echo yes > /tmp/ended"
    running = project.start("run", project.script("long.sh", body, timeout=600, **SCRATCH), "--json")
    written(guest, "/tmp/starts")
    assert cable.cut() == 1
    assert project.finish(running).verdicts == {("long", "g"): "UNREACHABLE"}
    written(guest, "/tmp/ended")  # as root, so that no new login keeps the user's systemd alive
    ran = project("resume", "--json")
    assert (ran.status, ran.cells["long", "g"]["readings"]) == (0, {"answer": 42})
    assert written(guest, "/tmp/starts") == "user\n"


def test_a_dead_agents_cgroup_goes_with_all_in_it_and_a_lookalike_stays(guest, cable, project):
    host = cable.ssh_host(guest, "root", guest.identity_file, project.folder)
    project.configure({"g": {**host, "scratch": True, "cgroup_parent": "/ours", "connect_timeout": 120}})
    guest.run(
        "cd /sys/fs/cgroup; mkdir -p ours/verifleet-lookalike;"
        "sleep 7000 >/dev/null 2>&1 & echo $! > ours/verifleet-lookalike/cgroup.procs"
    )
    body = "(setsid sleep 6000 &); sleep 1; kill -9 $PPID"
    assert project("run", project.script("fatal.sh", body, **SCRATCH)).status == 3
    remains = "ls /sys/fs/cgroup/ours | grep -c ^verifleet-; pgrep -ax sleep | cut -d' ' -f3 | sort"
    assert guest.run(remains).stdout.split() == ["2", "6000", "7000"]
    assert "its agent died" in project("resume", "--json").cells["fatal", "g"]["reason"]
    assert guest.run(remains).stdout.split() == ["1", "7000"]
