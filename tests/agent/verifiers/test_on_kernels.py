"""The built-in verifiers on real kernels. benchmarks/catalogue_grid.py does those that need other guests."""

import re

import pytest

from tests.support.guest_hosts import as_host, assert_nothing_remains
from verifleet.lab import guests
from verifleet.lab.spec import GuestSpec

pytestmark = pytest.mark.lab

LOAD = 64 << 20
# What Debian's 6.12 cannot measure on cgroup v2 with one CPU.
ELSEWHERE = re.compile(
    r"\.v1-|^cpuset\.|zswap|uclamp|irq-|io\.(latency|prio)|freezer\.stat-counts-time|names-the-node"
    r"|shared-by-cpus|stat-counts-activation"
)


def by_name(ran):
    return {name: cell for (name, _), cell in ran.cells.items()}


def test_on_v2_each_claim_holds_or_shows_its_known_defect(project, guest):
    project.configure({"g": as_host(guest, disposable=True, io_device="/dev/vdc")})
    cells = by_name(project("run", "--json"))
    measured = {name: cell for name, cell in cells.items() if cell["verdict"] != "BLOCKED"}
    assert [name for name in cells if name not in measured and not ELSEWHERE.search(name)] == []
    for cell in measured.values():
        assert cell["verdict"] == "PASS" or cell["known_defect"], cell
        # The OOM kills among them print call traces, which are no fault.
        assert cell["notes"] == ["kernel taint 0; kernel log clean"], cell
    peaks = cells["memory.peak-survives-child"]["readings"]
    assert peaks["parent_peak_after"] == peaks["parent_peak_before"] >= LOAD

    # A sample, for time's sake. The grid audits them all.
    for cell in by_name(project("audit", *list(measured)[::8], "--json")).values():
        assert cell["caught"], cell
    assert_nothing_remains(guest)


def test_the_version_of_a_debian_kernel_is_its_point_release(project):
    project.configure({"g": {"transport": "lab", "kernel": "5.10"}})
    (host,) = project("probe", "--json").json["hosts"]
    assert host["facts"]["kernel.release"].startswith("5.10.0-")
    assert int(host["facts"]["kernel.version"].removeprefix("5.10.")) > 200


def test_on_hybrid_the_v1_claims_are_measured_and_the_core_uses_cgroup2(project):
    core = ["core.membership", "core.one-pid-per-write", "core.rmdir-busy"]
    with guests.running(GuestSpec("5.10", "hybrid", swap=True, disks=1)) as guest:
        project.configure({"g": as_host(guest, disposable=True, io_device="/dev/vdc")})
        cells = by_name(project("run", "*.v1-*", *core, "memory.max-kills", "--json"))
        passed = [name for name, cell in cells.items() if cell["verdict"] == "PASS"]
        audit = project("audit", *passed, "--json")
        assert_nothing_remains(guest)
    assert cells.pop("memory.max-kills")["cause"] == "held-by-v1"
    for name, cell in cells.items():
        assert name in passed or re.search("cpu.count|one memory node", cell["reason"]), cell
    assert audit.status == 0, audit.stdout


def test_an_old_kernel_measures_what_it_can_and_names_what_it_lacks(project):
    project.configure({"g": {"transport": "lab", "kernel": "5.10"}})
    due = {
        "memory.peak-survives-child": ("BLOCKED", "missing-interface"),
        "swap.outlives-max": ("BLOCKED", "no-swap"),
        "memory.unreclaimable-charge": ("PASS", None),
    }
    cells = by_name(project("run", *due, "--json"))
    assert {name: (cell["verdict"], cell["cause"]) for name, cell in cells.items()} == due


SWAPPING = ["swap.max-caps-swap", "swap.outlives-max"]


@pytest.mark.parametrize(
    ("hostile", "undo", "verifiers", "words"),
    [
        ("sysctl vm.swappiness=0", "sysctl vm.swappiness=60", SWAPPING, "vm.swappiness"),
        (
            "echo 1M > limited/memory.swap.max",
            "echo max > limited/memory.swap.max",
            SWAPPING,
            "memory.swap.max",
        ),
        (
            "swapoff /swapfile; fallocate -l 4M /small; mkswap /small; swapon /small",
            "swapoff /small; swapon /swapfile",
            SWAPPING,
            "swap",
        ),
        (
            "echo +cpu > cgroup.subtree_control; echo 15000 > limited/cpu.max",
            "echo max > limited/cpu.max",
            ["cpu.stat-local-counts-inherited", "cpu.max-is-exact", "pressure.full-means-nobody-runs"],
            "cpu.max",
        ),
        (
            "sysctl vm.panic_on_oom=2",
            "sysctl vm.panic_on_oom=0",
            ["memory.*kills*", *SWAPPING],
            "panic_on_oom",
        ),
    ],
)
def test_a_host_that_is_set_against_a_verifier_blocks_it(project, guest, hostile, undo, verifiers, words):
    project.configure({"g": as_host(guest, cgroup_parent="/limited")})
    guest.run(f"set -e; cd /sys/fs/cgroup; mkdir limited; {hostile}")
    try:
        cells = by_name(project("run", *verifiers, "--json"))
    finally:
        guest.run(f"set -e; cd /sys/fs/cgroup; {undo}; rmdir limited")
    in_doubt = {
        name: cell for name, cell in cells.items() if ".v1-" not in name and cell["verdict"] != "PASS"
    }
    assert {(cell["verdict"], words in cell["reason"]) for cell in in_doubt.values()} == {
        ("BLOCKED", True)
    }, cells


def test_a_slow_disk_neither_passes_for_a_limit_nor_fails_one(project, guest):
    project.configure({"g": as_host(guest, disposable=True, io_device="/dev/vdc", cgroup_parent="/slow")})
    guest.run(
        "set -e; cd /sys/fs/cgroup; echo +io > cgroup.subtree_control; mkdir slow; "
        'echo "$(cat /sys/block/vdc/dev) riops=40 wiops=40" > slow/io.max'
    )
    rates = ["io.ancestor-max-binds", "io.new-max-reaches-running", "io.max-limits-bytes"]
    try:
        cells = by_name(project("run", *rates, "--json"))
    finally:
        guest.run("rmdir /sys/fs/cgroup/slow")
    said = {name: (cell["verdict"], cell["reason"]) for name, cell in cells.items()}
    assert said == dict.fromkeys(rates, ("BLOCKED", "the disk is too slow for a limit to show"))
