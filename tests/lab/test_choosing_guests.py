"""Guests that the command line chooses: --kernel, --keep-failed and `where --lab`."""

from threading import Event

import pytest

from tests.support.kernels import VMLINUZ, Repository, image, package
from tests.support.past import verifier
from tests.support.project import FAILS, PASSES, shell
from verifleet import config, store
from verifleet.hosts import selection
from verifleet.lab import kept, storage
from verifleet.runs import kernels
from verifleet.where import expected

LAB = {"transport": "lab", "kernel": "6.12"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--kernel", "6.1"], "here would run on its own kernel"),
        (["run", "--on", "k", "--kernel", "6.1x"], "not a known series"),
        (["run", "--on", "here", "--keep-failed"], "no chosen host is one"),
        (["where", "memory.max-kills", "--lab"], "Add --run"),
    ],
)
def test_a_mistake_gets_one_line(project, arguments, words):
    assert words in project.configure({"k": LAB, "here": {"transport": "local"}})(*arguments).refusal


def test_a_run_keeps_the_commit_that_it_was_planned_with(project, tmp_path):
    project.env["VERIFLEET_LAB_CACHE"] = str(tmp_path / "cache")
    repository = Repository(project.folder / "linux")
    broken = repository.commit(**{"main.c": b"syntax error"})
    project.configure({"k": {**LAB, "swap": [False, True]}})
    ran = project("run", project.script("v.sh", PASSES), "--kernel", "git:linux@HEAD", "--json")
    repository.commit(**{"main.c": b"another error"})
    for each in (ran, project("resume", "--json")):
        assert each.status == 3
        assert [
            f"Linux at {broken[:12]} does not build" in cell["reason"] for cell in each.cells.values()
        ] == [True] * 2
    assert (
        "never been probed" in project("where", "--cached", "v.sh").stdout
    )  # its own kernel is not to blame


def test_hosts_that_ask_for_one_kernel_get_the_same_though_it_is_rebuilt_meanwhile(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("VERIFLEET_LAB_CACHE", str(tmp_path / "cache"))
    path = package(tmp_path, {VMLINUZ: image(fill=b"1")})
    loaded = config.load(
        project.configure({"k": {**LAB, "kernel": path, "swap": [False, True]}}).folder / "verifleet.toml"
    )
    with store.open_store(loaded.database_url) as opened:
        run = opened.delivery.plan(
            "run", None, [(t, [verifier("v")]) for t in selection.select(loaded.hosts, [])]
        )
        shares, pins = opened.delivery.shares(run), []
        for share in shares:  # each as a coordinator of its own would
            pins.append(kernels.Pins(opened).apply(loaded.hosts[share.host], share, Event()).guest.pin)
            package(tmp_path, {VMLINUZ: image(fill=b"2")})
        assert [share.kernel_entry for share in opened.delivery.shares(run)] == pins == pins[:1] * 2
    assert (storage.folder("kernels") / pins[0] / "vmlinuz").read_bytes() == image(fill=b"1")


@pytest.mark.lab
def test_another_kernel_is_for_one_command_and_a_guest_that_failed_stays(project):
    project.configure({"stays": LAB, "goes": {**LAB, "login": "user"}})
    script = project.script("v.sh", f"if touch /root/mark; then {FAILS}; else {PASSES}; fi")
    try:
        ran = project("run", script, "--kernel", "5.10", "--keep-failed", "--json")
        assert ran.verdicts == {("v", "stays"): "FAIL", ("v", "goes"): "PASS"}
        assert (ran.json["broken_promises"], "verifleet lab ssh stays" in ran.stderr) == ([], True)
        assert not [one for one in kept.everyone() if one.name == "goes"]
        assert project("lab", "ssh", "stays", "ls /root/mark && uname -r").stdout.startswith(
            "/root/mark\n5.10."
        )
        assert {
            host["standing"] for host in project("where", script, "--cached", "--json").json["hosts"]
        } == {"unknown"}
    finally:
        stopped = project("lab", "down", "stays")
    assert stopped.stdout == "stays: stopped\n"


@pytest.mark.lab
def test_where_boots_a_guest_with_the_cpus_disk_and_program_that_no_host_has(project):
    script = f"""
        test "$(nproc)" = 2 && jq --version && grep -q CONFIG_MEMCG=y "/boot/config-$(uname -r)"
        dd if=/dev/zero of=/dev/vdc bs=1M count=1 && test "$(cat /sys/block/vdc/dev)" = "$DISK"
        for name in {" ".join(expected.BASE_PROGRAMS)}; do command -v "$name"; done
    """
    needs = ["cpu.count>=2", "io.device", "program.jq", "config.MEMCG=y", "page.bytes=4096"]
    project.configure(verifiers={"v": shell(script, needs=needs, env={"DISK": "254:32"})})
    ran = project("where", "v", "--run", "--lab", "--json")
    [cell] = ran.json["cells"]
    assert (ran.status, cell["verdict"], cell["host"][:12]) == (0, "PASS", "lab-6.12-v2-"), cell
    assert project("where", "v", "--cached", "--names").stdout == ""  # it has not joined the configuration
