"""What the verifiers of zswap share."""

from __future__ import annotations

import mmap
import os
import time

from verifleet_agent.kit import DRIFT, PAGE, PORTION, Cgroup, Trial, Worker, loads
from verifleet_agent.verifiers.swap._room import swapping_tree

LOAD_FOR_ZSWAP = PORTION // 4
_filled: list[mmap.mmap] = []


def zswapping_tree(trial: Trial) -> tuple[Cgroup, Cgroup]:
    trial.host.write("/sys/module/zswap/parameters/enabled", "Y")
    return swapping_tree(trial)


def compress(trial: Trial, cgroup: Cgroup) -> Worker:
    """Like `push_out`, with pages that shrink to about a third."""
    worker = trial.spawn(cgroup)
    worker.call(_fill)
    trial.require(cgroup.usage >= LOAD_FOR_ZSWAP, "the load was not charged")
    cgroup.squeeze(DRIFT)
    return worker


def compress_repeatedly(trial: Trial, cgroup: Cgroup) -> None:
    """A page that was written to the disk is freed only by a later pass."""
    compress(trial, cgroup)
    for _ in range(3):
        cgroup.squeeze(DRIFT)
        time.sleep(0.03)


def stay_off_the_disk(trial: Trial, forbidding: Cgroup, child: Cgroup) -> None:
    """Zswap refuses every page, so a page could only go to the disk. The control allows that."""
    forbidding.write("memory.zswap.writeback", int(trial.control))
    child.write("memory.zswap.max", 0)
    compress_repeatedly(trial, child)
    trial.expect_range("usage", child.usage, "bytes", least=LOAD_FOR_ZSWAP)


def bring_back() -> None:
    """For the worker that `compress` returned."""
    loads.write_to(_filled[-1])


def _fill() -> None:
    memory, noise = loads.small_pages(LOAD_FOR_ZSWAP), os.urandom(PAGE * 3 // 10)
    for offset in range(0, LOAD_FOR_ZSWAP, PAGE):
        memory[offset : offset + len(noise)] = noise
    _filled.append(memory)
