"""Pages that leave memory for swap, and come back."""

from __future__ import annotations

import mmap

from verifleet_agent.kit import DRIFT, PAGE, PORTION, Cgroup, Trial, Worker, eventually, loads

SIZE = PORTION // 2
_mappings: list[mmap.mmap] = []


def swap_out(trial: Trial, cgroup: Cgroup) -> Worker:
    """Returns a new member, most of whose pages are in swap alone."""

    def is_emptied() -> bool:
        cgroup.squeeze(DRIFT)
        return cgroup.usage < SIZE // 2

    worker = trial.spawn(cgroup)
    worker.call(_fill)
    trial.require(eventually(is_emptied), "the load stayed in memory")
    return worker


def read_back() -> None:
    """For that worker. Writing could copy a page, or free its place in swap."""
    _mappings[-1][::PAGE]


def _fill() -> None:
    _mappings.append(loads.small_pages(SIZE))
    loads.write_to(_mappings[-1])
