"""The settings that sequences write, and what cgroup-v2.rst says of each value.

Only values that give the same on any healthy host are here: no memory limit that could bite, no CPU but the
first, and no size whose rounding depends on the page.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, Sequence


@dataclass(frozen=True)
class Setting:
    default: str | None  # None for a file that does not read back what was written
    valid: Sequence[str]  # if accepted, each reads back as it is
    invalid: Sequence[str]  # must be refused
    spelt: Mapping[str, str] = field(default_factory=dict)  # valid, and read back in another form
    undocumented: Sequence[str] = ()  # only compared between kernels
    changes: Sequence[str] = ()  # other files, whose content the model then no longer knows

    @property
    def values(self) -> list[str]:
        return [*self.valid, *self.spelt, *self.invalid, *self.undocumented]


def _switch(default: str) -> Setting:
    return Setting(default, ["0", "1"], ["2", "-1"])


def _size(default: str, *small: str) -> Setting:
    edges = [str((1 << 30) + 1), str((1 << 63) - 1)]
    return Setting(default, ["max", *small], ["-1", "many"], {"1G": str(1 << 30)}, edges)


def _count(*edges: int) -> Setting:
    return Setting("max", ["max", "0", "1", "2", "3"], ["-1"], undocumented=list(map(str, edges)))


def _clamp(default: str) -> Setting:
    return Setting(default, ["max", "12.34"], ["101"], {"0": "0.00"}, ["100", "-1"])


SETTINGS = {
    "cgroup.type": Setting(None, ["threaded"], ["domain"]),
    "cgroup.kill": Setting(None, ["1"], ["0"]),
    "cgroup.freeze": _switch("0"),
    "cgroup.pressure": _switch("1"),
    "cgroup.max.depth": _count((1 << 31) - 1, 1 << 31),
    "cgroup.max.descendants": _count((1 << 31) - 1, 1 << 31),
    "pids.max": _count(1 << 22, (1 << 22) + 1),
    "cpu.weight": Setting("100", ["1", "37", "10000"], ["0", "10001"], changes=["cpu.weight.nice"]),
    "cpu.weight.nice": Setting("0", ["-20", "5", "19"], ["-21", "20"], changes=["cpu.weight"]),
    "cpu.idle": Setting("0", ["0", "1"], ["2"], changes=["cpu.weight", "cpu.weight.nice"]),
    "cpu.max": Setting(
        "max 100000",
        ["max 100000", "1000 1000", "50000 1000000"],
        ["many"],
        undocumented=["max", "20000", "999 100000", "1000 1000001"],
    ),
    "cpu.max.burst": Setting("0", ["0", "1000", "50000"], ["-1"]),
    "cpu.uclamp.min": _clamp("0.00"),
    "cpu.uclamp.max": _clamp("max"),
    "cpuset.cpus": Setting("", ["", "0"], ["1-0", "many"], {"0-0": "0"}),
    "cpuset.mems": Setting("", ["", "0"], ["1-0", "many"], {"0-0": "0"}),
    "io.weight": Setting("default 100", ["default 1", "default 10000"], ["0", "10001"], {"50": "default 50"}),
    "hugetlb.2MB.max": _size("max", "0", str(1 << 21)),
    "memory.min": _size("0", "0", "65536"),
    "memory.low": _size("0", "0", "65536"),
    "memory.high": _size("max"),
    "memory.max": _size("max"),
    "memory.swap.high": _size("max", "0", "65536"),
    "memory.swap.max": _size("max", "0", "65536"),
    "memory.zswap.max": _size("max", "0", "65536"),
    "memory.zswap.writeback": _switch("1"),
    "memory.oom.group": _switch("0"),
}
# The other files that hold no time and no amount of memory.
STATES = (
    *("cgroup.controllers", "cgroup.subtree_control", "cgroup.events", "cgroup.stat", "cgroup.threads"),
    *("pids.current", "pids.peak", "pids.events"),
)
CONTROLLERS = sorted({name.partition(".")[0] for name in SETTINGS} - {"cgroup"})
