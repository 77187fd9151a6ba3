"""What a probe of a lab guest would find, as far as its entry tells."""

from functools import lru_cache

from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.spec import GuestSpec
from verifleet_agent.contract import remedies
from verifleet_agent.contract.facts import (
    CONTROLLERS,
    CORE,
    HAS,
    INTERFACES,
    ONLY_ON_V1,
    PROGRAM,
    RARER_INTERFACES,
    SYSCTL,
    Facts,
    Value,
)

# The oldest and the newest that each series can be.
_RELEASES = {
    "5.10": ("5.10.223", "5.10.999"),
    "6.1": ("6.1.176", "6.1.999"),
    "6.12": ("6.12.111", "6.12.999"),
    "latest": ("6.16.0", "999.0.0"),
}
_SWAP = 256 << 20
_DELEGATED = (CORE, "cpu", "memory", "pids")
_OPTIONS = ["nsdelegate", "memory_recursiveprot"]  # systemd gives a hybrid host only the first
# These hang on build options that differ between Debian's kernels.
_UNCERTAIN = (
    "irq.pressure",
    "io.weight",
    "io.cost.",
    "io.latency",
    "io.prio.",
    "cpu.uclamp.",
    "memory.zswap.",
)

_IN_THE_IMAGE = """
    awk bash busctl busybox cat chrt crun dd debugfs dmesg find findmnt flock gawk getfacl grep gzip ionice ip
    journalctl losetup mkfs.ext4 mkswap modprobe mount nsenter perl podman prlimit ps python3 redis-server sed
    setfacl setpriv sh sudo swapon sysctl systemctl systemd-run tar taskset timeout unshare xargs
"""
_NAMED_AS_THEIR_PACKAGE = """
    bats bc bpftool bpftrace clang containerd curl file fio gcc gdb git jq lsof make numactl rsync runc
    slirp4netns socat strace stress stress-ng wget zstd
"""
BASE_PROGRAMS = _IN_THE_IMAGE.split()
# Debian's package for each program that a verifier is likely to want.
PACKAGES = {
    **{name: name for name in _NAMED_AS_THEIR_PACKAGE.split()},
    **dict.fromkeys(("cgcreate", "cgexec"), "cgroup-tools"),
    **dict.fromkeys(("newgidmap", "newuidmap"), "uidmap"),
    "docker": "docker.io",
    "go": "golang-go",
    "pasta": "passt",
    "perf": "linux-perf",
    "xz": "xz-utils",
}


@lru_cache(maxsize=1024)
def extremes(guest: GuestSpec) -> tuple[Facts, Facts]:
    """With each number that can vary at its least, and at its most. What cannot be told is left out."""
    oldest, newest = _RELEASES[guest.kernel]
    memory = guest.memory << 20
    return _facts(guest, oldest, memory * 9 // 10 - (64 << 20)), _facts(guest, newest, memory)


def _facts(guest: GuestSpec, version: str, ram: int) -> Facts:
    is_root = guest.login == "root"
    facts: dict[str, Value] = {
        "kernel.version": version,
        "kernel.release": version,
        "kernel.arch": ARCHITECTURES[guest.arch].uname,
        "config.PREEMPT_RT": "y" if guest.flavour == "rt" else None,
        "page.bytes": 16384 if guest.flavour == "16k" else 4096,
        "cgroup.mode": guest.cgroup,
        "cgroup.disabled": [],
        "cpu.count": guest.cpus,
        "ram.bytes": ram,
        "memory.limit": None,
        "swap.bytes": _SWAP if guest.swap else 0,
        "swap.kinds": ["file"] if guest.swap else [],
        "io.device": "254:32" if guest.disks and is_root else None,
        "root": is_root,
        "container": guest.container is not None,
        "scratch": True,
        "disposable": True,
        "cgroup.options": None if guest.cgroup == "v1" else _OPTIONS[: 1 + (guest.cgroup == "v2")],
        "python.version": "3.11.2",
        **{PROGRAM + name: True for name in BASE_PROGRAMS},
        **{PROGRAM + name: package in guest.packages for name, package in PACKAGES.items()},
        **{SYSCTL + name: value for name, value in remedies.SYSCTL_DEFAULTS.items()},
    }
    if not guest.container:
        facts.update({"systemd": True, "systemd.version": "252"})
    for name, _, value in (word.partition("=") for word in guest.cmdline.split() if word.startswith(SYSCTL)):
        facts[name] = int(value) if value.isdecimal() else value
    for name in CONTROLLERS:
        on_v1 = guest.cgroup != "v2" and name != CORE and not remedies.v1_option(name, facts)
        on_v2 = guest.cgroup != "v1" and name not in ONLY_ON_V1 and (guest.cgroup == "v2" or not on_v1)
        exists = name != "misc" or guest.kernel != "5.10"
        facts[f"{name}.hierarchy"] = ("v1" if on_v1 else "v2" if on_v2 else None) if exists else None
        is_delegated = guest.cgroup == "v2" and name in _DELEGATED and not guest.container
        facts[f"{name}.sources"] = ["disposable"] * is_root + ["systemd"] * is_delegated
    for name, interface in (INTERFACES | RARER_INTERFACES).items():
        in_place = facts[f"{interface.controller}.hierarchy"] == interface.hierarchy
        is_there = in_place and not remedies.predates(name, facts)
        if not is_there or not name.startswith(_UNCERTAIN):
            facts[HAS + name] = is_there
    return facts
