"""Every fact that a condition may name, with the kind of its value."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import List, Mapping, Union

from verifleet_agent.contract.records import dataclass, replace
from verifleet_agent.contract.verdicts import Cause

Value = Union[None, bool, int, str, List[str]]
Facts = Mapping[str, Value]

# The cgroup2 tree itself, which works without any controller, is probed as if it were one.
CORE = "core"
V2_CONTROLLERS = ("memory", "cpu", "pids", "io", "cpuset", "hugetlb", "misc")
ONLY_ON_V1 = ("freezer", "devices")
CONTROLLERS = (*V2_CONTROLLERS, *ONLY_ON_V1, CORE)
# Stored probes may lack these, so their facts can be unknown where the others' are null.
LATER_CONTROLLERS = ("hugetlb", "misc", "devices")

# Sources of scratch cgroups, in the order in which they are tried.
SOURCES = ("cgroup_parent", "systemd", "disposable")
HAS, PROGRAM, CONFIG, SYSCTL, OWN, PROFILE = "has.", "program.", "config.", "sysctl.", "x.", "profile."
VERSION_OF, MISSING_FROM = ".version", ".missing"
# Of the facts that are probed when asked for, those that every probe asks for.
USUAL = (
    *(PROGRAM + name for name in ("busctl", "systemctl", "systemd-run")),
    *(SYSCTL + name for name in ("vm.swappiness", "vm.panic_on_oom")),
    *(CONFIG + name for name in ("MEMCG", "MEMCG_V1", "CPUSETS_V1", "SWAP", "ZSWAP", "ZRAM", "PSI")),
    *(CONFIG + name for name in ("HZ", "PREEMPT_RT", "LRU_GEN", "PROVE_LOCKING", "KASAN")),
)
SPARE_SERIAL = "verifleet-spare"  # how the serial number of a disk starts that verifiers may load


class Kind(Enum):
    FLAG = "true or false"
    NUMBER = "a number, or a size such as 512MiB"
    VERSION = "a version such as 6.12"
    RELEASE = "a kernel release"
    TEXT = "text"
    LIST = "a list"
    SETTING = "a number, a size or a version"  # or any text, for = and !=


@dataclass(frozen=True)
class Fact:
    kind: Kind
    choices: tuple[str, ...] = ()
    # Differs from one login to the next, so it says nothing about how a host has changed.
    volatile: bool = False
    may_be_unknown: bool = False  # it is left out where it cannot be read, and then no condition on it holds


@dataclass(frozen=True)
class Interface:
    """A file that non-root cgroups may offer. `since` only words remedies: vendors backport."""

    controller: str | None
    hierarchy: str | None
    since: str | None


def _files(controller: str, hierarchy: str, releases: Mapping[str | None, str]) -> dict[str, Interface]:
    return {
        name: Interface(controller, hierarchy, since)
        for since, names in releases.items()
        for name in names.split()
    }


PEAK_RESET = "memory.peak.reset"
INTERFACES = {
    **_files(CORE, "v2", {
        "4.5": "cgroup.procs cgroup.events",
        "4.14": "cgroup.type cgroup.threads cgroup.stat cgroup.max.depth cgroup.max.descendants",
        "4.15": "cpu.stat",
        "4.20": "cpu.pressure memory.pressure io.pressure",
        "5.2": "cgroup.freeze",
        "5.14": "cgroup.kill",
        "6.1": "cgroup.pressure irq.pressure",
    }),
    **_files("memory", "v2", {
        "4.5": "memory.current memory.max memory.high memory.low memory.events memory.stat",
        "4.6": "memory.swap.current memory.swap.max",
        "4.18": "memory.min memory.swap.events",
        "4.19": "memory.oom.group",
        "5.3": "memory.events.local",
        "5.8": "memory.swap.high",
        "5.19": "memory.peak memory.reclaim memory.zswap.current memory.zswap.max",
        "6.5": "memory.swap.peak",
        "6.8": "memory.zswap.writeback",
        "6.12": PEAK_RESET,
    }),
    **_files("cpu", "v2", {"4.15": "cpu.max cpu.weight", "5.14": "cpu.max.burst", "5.15": "cpu.idle"}),
    **_files("pids", "v2", {
        "4.5": "pids.max pids.current pids.events",
        "6.1": "pids.peak",
        "6.11": "pids.events.local",
    }),
    **_files("io", "v2", {"4.5": "io.stat io.max io.weight"}),
    **_files("cpuset", "v2", {"5.0": "cpuset.cpus cpuset.mems cpuset.cpus.partition"}),
    **_files("memory", "v1", {
        None: "memory.usage_in_bytes memory.limit_in_bytes memory.max_usage_in_bytes memory.failcnt "
        "memory.oom_control memory.force_empty memory.memsw.limit_in_bytes memory.memsw.usage_in_bytes",
    }),
    **_files("cpu", "v1", {None: "cpu.shares cpu.cfs_quota_us cpuacct.usage"}),
    **_files("freezer", "v1", {None: "freezer.state"}),
}  # fmt: skip
# These are probed only when a condition names them.
RARER_INTERFACES = {
    **_files(CORE, "v2", {"6.18": "cgroup.stat.local"}),
    **_files("memory", "v2", {"5.10": "memory.numa_stat"}),
    **_files("cpu", "v2", {
        "4.15": "cpu.weight.nice",
        "5.4": "cpu.uclamp.min cpu.uclamp.max",
        "6.6": "cpu.stat.local",
    }),
    **_files("io", "v2", {"4.19": "io.latency", "5.4": "io.cost.qos io.cost.model", "5.14": "io.prio.class"}),
    **_files("cpuset", "v2", {
        "6.7": "cpuset.cpus.exclusive cpuset.cpus.exclusive.effective",
        "6.8": "cpuset.cpus.isolated",
    }),
    **_files("io", "v1", {None: "blkio.throttle.read_bps_device"}),
}  # fmt: skip

_PER_CONTROLLER = {
    "hierarchy": Fact(Kind.TEXT, ("v1", "v2")),
    "dir": Fact(Kind.TEXT, volatile=True),
    "mount": Fact(Kind.TEXT),
    "cause": Fact(Kind.TEXT, tuple(cause.value for cause in Cause)),
    "sources": Fact(Kind.LIST, SOURCES),
}

FACTS = {
    "kernel.release": Fact(Kind.RELEASE),
    "kernel.version": Fact(Kind.VERSION),
    "kernel.arch": Fact(Kind.TEXT),
    "kernel.build": Fact(Kind.TEXT, may_be_unknown=True),
    "cgroup.mode": Fact(Kind.TEXT, ("v1", "hybrid", "v2", "none")),
    "cgroup.disabled": Fact(Kind.LIST),
    "cgroup.options": Fact(Kind.LIST, may_be_unknown=True),
    **{
        f"{name}.{aspect}": replace(fact, may_be_unknown=name in LATER_CONTROLLERS)
        for name in CONTROLLERS
        for aspect, fact in _PER_CONTROLLER.items()
    },
    "memory.limit": Fact(Kind.NUMBER),
    **{f"has.{name}": Fact(Kind.FLAG) for name in INTERFACES},
    "cpu.count": Fact(Kind.NUMBER, may_be_unknown=True),
    "page.bytes": Fact(Kind.NUMBER, may_be_unknown=True),
    "io.device": Fact(Kind.TEXT, may_be_unknown=True),
    "ram.bytes": Fact(Kind.NUMBER, volatile=True),
    "swap.bytes": Fact(Kind.NUMBER),
    "swap.kinds": Fact(Kind.LIST, ("file", "partition", "zram")),
    "container": Fact(Kind.FLAG),
    "root": Fact(Kind.FLAG),
    "systemd": Fact(Kind.FLAG),
    "systemd.user": Fact(Kind.FLAG),
    "systemd.version": Fact(Kind.VERSION, may_be_unknown=True),
    "subids": Fact(Kind.FLAG, may_be_unknown=True),
    "scratch": Fact(Kind.FLAG),
    "disposable": Fact(Kind.FLAG, may_be_unknown=True),
    "python.version": Fact(Kind.VERSION),
    "probe.unreadable": Fact(Kind.LIST, volatile=True),
    "probe.unknown": Fact(Kind.LIST, volatile=True, may_be_unknown=True),
}

# The facts that exist for any name, by patterns that JavaScript reads alike. The first to match counts.
FAMILIES = {
    r"program\..+\.version": Fact(Kind.VERSION, may_be_unknown=True),
    r"program\..+": Fact(Kind.FLAG),
    r"has\.[A-Za-z_][\w.-]*": Fact(Kind.FLAG, may_be_unknown=True),
    r"config\.(?!CONFIG_)\w+": Fact(Kind.SETTING, may_be_unknown=True),
    r"sysctl\.[\w-]+(?:[./][\w:@-]+)+": Fact(Kind.SETTING, may_be_unknown=True),
    r"x\.[\w.-]+": Fact(Kind.SETTING, may_be_unknown=True),
    r"profile\.[\w-]+\.missing": Fact(Kind.LIST, volatile=True, may_be_unknown=True),
    r"profile\.[\w-]+": Fact(Kind.FLAG, may_be_unknown=True),
}
_FILE_PREFIXES = {"cgroup": CORE, "blkio": "io", **{name: name for name in CONTROLLERS if name != CORE}}


@lru_cache(maxsize=4096)
def lookup(name: str) -> Fact | None:
    """What is known of a fact."""
    of_family = (fact for pattern, fact in FAMILIES.items() if re.fullmatch(pattern, name))
    return FACTS.get(name) or next(of_family, None)


def is_on_request(name: str) -> bool:
    """Whether a probe looks for a fact only if it is asked to."""
    return name not in FACTS or name == "subids"


def sought_in_vain(facts: Facts) -> list[str]:
    listed = facts.get("probe.unknown")
    return listed if isinstance(listed, list) else []


def was_probed(name: str, facts: Facts) -> bool:
    """Whether the probe looked for it, even if it could not tell."""
    if name in facts or name in sought_in_vain(facts):
        return True
    fact = lookup(name)
    is_newer = "probe.unknown" not in facts and fact is not None and fact.may_be_unknown  # than this probe
    return not (is_on_request(name) or is_newer)


def interface(name: str) -> Interface:
    """Of a file that is not in the table, only its name tells anything."""
    is_v1 = name in ("cgroup.clone_children", "cgroup.event_control")
    controller = None if is_v1 else _FILE_PREFIXES.get(name.partition(".")[0])
    return INTERFACES.get(name) or RARER_INTERFACES.get(name) or Interface(controller, None, None)
