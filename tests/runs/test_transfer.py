"""Blobs on their way to a host, and what can happen to them."""

import hashlib
import os
import random
import signal
import time

import pytest

from tests.support.cable import Cable
from tests.support.project import shell
from tests.support.redis import running_redis
from tests.support.waiting import is_running, pid_from, wait_until
from tests.support.worker import running_worker
from verifleet import agent_source

MIB = 1 << 20
CONTENT = random.Random(1).randbytes(24 * MIB)
DIGEST = hashlib.sha256(CONTENT).hexdigest()
CHECKS = {"v": shell(f'echo "{DIGEST}  {{artifact}}" | sha256sum --check')}
RUN = ("run", "v", "--artifact", "build", "--json")
PASSED = {("v", "h"): "PASS"}


def configure(project, host, verifiers=CHECKS, **top):
    project.write("build", CONTENT)
    return project.configure(
        {"h": {"state_dir": str(project.folder / "host"), **host}}, verifiers=verifiers, **top
    )


def cached(project):
    return project.folder / "host/blobs" / DIGEST


def stored(project):
    return sorted(project.folder.glob(".verifleet/*-blobs/*"))


def in_a_tmpfs(project, options):
    """A host whose state folder is a new file system, seen by nobody else."""
    state = project.folder / "host"
    script = f'mkdir -p {state}; mount -t tmpfs -o mode=700,{options} t {state}; exec "$@"'
    return {"transport": "local", "via": ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"]}


@pytest.fixture
def cable(project, sshd, ssh_client):
    with Cable(sshd.port) as cable:
        host = cable.ssh_host(sshd, sshd.user, sshd.identity, project.folder, ssh_client)
        configure(
            project, {**host, "via": ["sh", "-c", f'echo $$ > {project.folder}/shell; exec "$@"', "sh"]}
        )
        yield cable


def half_sent(project, cable):
    cable.stall_at = 16 * MIB
    running = project.start(*RUN)
    cable.wait_until_stalled()
    return running


def test_nothing_is_sent_the_second_time(project, cable):
    assert project(*RUN).verdicts == PASSED
    first = cable.uploaded
    assert project(*RUN).verdicts == PASSED
    assert cable.uploaded - first < 64 << 10 < len(CONTENT) < first


@pytest.mark.parametrize("tell_server", [True, False], ids=["closed", "half open"])
def test_a_cut_link_is_dialled_again_and_the_transfer_goes_on(project, cable, tell_server):
    running = half_sent(project, cable)
    cable.cut(tell_server=tell_server)
    cable.stall_at = None
    assert project.finish(running).verdicts == PASSED
    assert cable.uploaded < len(CONTENT) + 6 * MIB


def test_resume_goes_on_from_where_a_killed_coordinator_was(project, cable):
    running = half_sent(project, cable)
    running.kill()
    running.communicate()
    cable.stall_at = None
    (project.folder / "build").unlink()
    assert project("resume", "--json").verdicts == PASSED
    assert cable.uploaded < len(CONTENT) + 6 * MIB


def test_a_killed_agent_is_replaced_and_a_damaged_half_is_fetched_again(project, cable):
    running = half_sent(project, cable)
    os.killpg(os.getpgid(pid_from(project.folder / "shell")), signal.SIGKILL)
    with cached(project).with_suffix(".part").open("r+b") as half:
        half.write(b"rot")
    cable.stall_at = None
    assert project.finish(running).verdicts == PASSED


def test_ctrl_c_during_a_transfer_leaves_the_cell_to_resume(project, cable):
    running = half_sent(project, cable)
    running.send_signal(signal.SIGINT)
    cable.stall_at = None
    assert project.finish(running).status == 130
    wait_until(lambda: not is_running(pid_from(project.folder / "shell")), "the agent to leave")
    project("resume")
    assert project("matrix", "--json").verdicts == PASSED


def test_a_damaged_copy_at_either_end_is_replaced(project):
    assert configure(project, {"transport": "local"})(*RUN).verdicts == PASSED
    for path in (cached(project), *stored(project)):
        with path.open("r+b") as file:
            file.write(b"rot")
    assert project(*RUN).verdicts == PASSED


def test_damaged_bytes_from_the_coordinator_are_never_used(project):
    configure(project, {"transport": "local"}, {"v": shell("true")})(*RUN, "--subject", "v1")
    cached(project).unlink()
    stored(project)[0].write_bytes(CONTENT[::-1])
    cell = project("run", "v", "--subject", "v1", "--json").cells["v", "h"]
    assert (cell["verdict"], cell["artifacts"]) == ("ERROR", {})
    assert "has another digest" in cell["reason"]


def test_a_full_disk_on_the_host_is_named_and_costs_only_what_needs_the_room(project):
    project.write("suite/data", CONTENT)
    verifiers = {"big": shell("true", path="suite"), "small": shell("true")}
    cells = configure(project, in_a_tmpfs(project, "size=8m"), verifiers)(
        "run", "big", "small", "--json"
    ).cells
    assert [cell["verdict"] for cell in cells.values()] == ["ERROR", "PASS"]
    assert "no space for 24.0 MiB" in cells["big", "h"]["reason"]
    assert "set state_dir" in cells["big", "h"]["reason"]


def test_a_noexec_state_folder_is_worked_around(project):
    project.program("suite/inner", "true")
    verifiers = {"v": shell("./inner", path="suite"), "w": shell("cp /bin/true .; ./true")}
    assert configure(project, in_a_tmpfs(project, "noexec"), verifiers)("run", "v", "w").status == 0


def test_a_folder_is_stored_once_and_no_verifier_sees_what_another_did_to_it(project):
    project.write("suite/data", "clean\n")
    spoils = [
        "echo dirt > data",
        "rm data",
        "touch litter",
        "chmod 0 data",
        "mv data d; cp d data; echo >> data",
    ]
    check = '[ "$(ls)" = data ]; [ "$(cat data)" = clean ]; [ "$(stat -c %a data)" != 0 ]; '
    verifiers = {f"v{n}": shell(check + spoil, path="suite") for n, spoil in enumerate([*spoils, ":"])}
    ran = configure(project, {"transport": "local"}, verifiers)("run", "v?", "--json")
    assert list(ran.verdicts.values()) == ["PASS"] * 6
    assert len(stored(project)) == 1
    assert list(project.folder.glob("host/work/*")) == []


@pytest.mark.parametrize("spoils", ["printf dirt 1<> {artifact}", "rm {artifact}", "touch {artifact}.beside"])
def test_no_verifier_sees_what_another_did_to_the_artifact(project, spoils):
    configure(project, {"transport": "local"}, {"a": shell(spoils), **CHECKS})
    for _ in ("when it has just arrived", "when it comes from the cache"):
        assert project("run", "a", *RUN[1:]).status == 0
        assert cached(project).read_bytes() == CONTENT


def test_both_ends_prune_what_is_old_unless_a_run_still_owes_it(project):
    local = {"transport": "local", "state_dir": str(project.folder / "host")}
    configure(project, local)(*RUN)
    project.write("suite/data", "owed")
    verifiers = {"owed": shell("true", path="suite"), "plain": shell("true")}
    configure(project, {**local, "via": ["false"]}, verifiers)("run", "owed")
    for path in (cached(project), *stored(project)):
        os.utime(path, (time.time() - 8 * 86400,) * 2)
    configure(project, local, verifiers)("run", "plain")
    assert not cached(project).exists()
    assert [b"owed" in path.read_bytes() for path in stored(project)] == [True]


@pytest.mark.parametrize(("content", "verdict"), [("as it was", "PASS"), ("edited", "ERROR")])
def test_resume_takes_a_lost_folder_from_the_project_only_if_it_is_the_same(project, content, verdict):
    project.write("suite/data", "as it was")
    verifiers = {"v": shell("true", path="suite")}
    configure(project, {"transport": "local", "via": ["false"]}, verifiers)("run", "v")
    stored(project)[0].unlink()
    project.write("suite/data", content)
    cell = configure(project, {"transport": "local"}, verifiers)("resume", "--json").cells["v", "h"]
    assert cell["verdict"] == verdict
    assert verdict == "PASS" or "is missing from" in cell["reason"]


def test_an_upload_to_the_broker_may_outlast_the_lease(project, tmp_path):
    with (
        running_redis(tmp_path / "redis") as redis,
        running_worker(tmp_path / "worker", "h", redis.url),
        Cable(redis.port, bits_per_second=2_000_000) as cable,
    ):
        broker = f"redis://127.0.0.1:{cable.port}/0"
        configure(project, {"transport": "celery"}, {"v": shell("test -s {artifact}")}, broker=broker)
        project.write("build", CONTENT[: 2 * MIB])
        assert project(*RUN).verdicts == PASSED
        assert cable.uploaded < 1.5 * (2 * MIB + len(agent_source.bundle()))  # once each, in base64
