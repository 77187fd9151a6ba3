import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.past import facts
from verifleet.hosts.host import Host
from verifleet.lab.grid import expand
from verifleet.lab.spec import GuestSpec
from verifleet.reports.where import ranking_document
from verifleet.where.ranking import Knowledge, Question, rank
from verifleet_agent.contract.conditions import parse


def offered(needs, *probed):
    """`probed` are guests, each with its facts."""
    hosts = [(None, {}), *probed]
    known = [
        Knowledge(Host(f"h{n}", "lab", guest=g), seen, datetime.now(UTC)) for n, (g, seen) in enumerate(hosts)
    ]
    entry = ranking_document(rank(Question("q", parse(needs), scratch=True), known))["lab_host"]
    return entry and expand("q", tomllib.loads(entry)["hosts"]["qualifying"], Path())[0][1]


@pytest.mark.parametrize(
    ("needs", "guest"),
    [
        ("has.memory.peak, swap.bytes>0", GuestSpec(swap=True)),
        ("has.memory.max_usage_in_bytes", GuestSpec("6.1", "hybrid")),
        ("kernel.version<6, !root", GuestSpec("5.10", login="user")),
        ("kernel.version>=6.1.100, kernel.version<6.2", GuestSpec("6.1")),
        (
            "kernel.version>6.12, container, program.jq",
            GuestSpec("latest", container="privileged", packages=("jq",)),
        ),
        ("cpu.count>=2, io.device, ram.bytes>1GiB", GuestSpec(cpus=2, disks=1, memory=2048)),
        ("page.bytes=16384", GuestSpec(arch="arm64", flavour="16k")),
        ("config.PREEMPT_RT, kernel.arch=aarch64", GuestSpec(arch="arm64", flavour="rt")),
        ("sysctl.vm.swappiness=0", GuestSpec(cmdline="sysctl.vm.swappiness=0")),
        ("program.unheard-of | program.crun.version>=1.8", GuestSpec()),
        ("profile.podman-rootless", GuestSpec(login="user", packages=("passt", "uidmap"))),
    ],
)
def test_the_offered_lab_host_is_a_valid_entry_that_meets_the_needs(needs, guest):
    assert offered(needs) == guest


@pytest.mark.parametrize(
    "needs",
    [
        "kernel.version<5",
        "kernel.version=6.12, kernel.version>6.12.900",
        "memory.hierarchy=v1, has.memory.peak",
        "swap.bytes>1GiB",
        "swap.kinds=zram",
        "cpu.count>64",
        "!root, cpuset.hierarchy=v2",
        "program.unheard-of",
        "x.rack=7",
        "page.bytes=65536",
    ],
)
def test_no_lab_host_is_offered_for_needs_that_none_can_meet(needs):
    assert offered(needs) is None


def test_what_a_probe_has_ruled_out_is_not_offered_again():
    lacking = facts("6.12.117", config__ZRAM=None, subids=False, program__crun__version="1.8.1")
    assert offered("config.ZRAM", (GuestSpec(swap=True), lacking)) == GuestSpec("latest")
    assert offered("subids", (GuestSpec(), lacking)) is None
    assert offered("program.crun.version>=1.20", (GuestSpec(), lacking)) is None


def test_the_host_that_was_just_rejected_is_not_offered():
    assert offered("memory.hierarchy=v2", (GuestSpec(), facts(memory__sources=[]))) is None
