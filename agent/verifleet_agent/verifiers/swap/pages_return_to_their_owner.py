from __future__ import annotations

import mmap
from functools import partial

from verifleet_agent.kit import DRIFT, PAGE, PORTION, Cgroup, Trial, eventually, loads, verifier
from verifleet_agent.verifiers.swap._room import swapping_tree

_mappings: list[mmap.mmap] = []


@verifier(
    claim="A page that comes back from swap is charged to the cgroup that swapped it out, even if its "
    "process has moved",
    needs=["memory.hierarchy=v2", "swap.bytes>=128MiB", "sysctl.vm.swappiness>0", "has.memory.swap.current"],
    control="have the process use new memory",
    source="Documentation/admin-guide/cgroup-v2.rst, Memory Ownership",
)
def verify(trial: Trial) -> None:
    _, home = swapping_tree(trial)
    worker, elsewhere = trial.spawn(home), trial.scratch.child("elsewhere")
    worker.call(use, True)
    trial.require(eventually(partial(is_emptied, home)), "the load stayed in memory")
    elsewhere.add(worker.pid)

    worker.call(use, trial.control)

    trial.expect_range("home", home.usage, "bytes", least=PORTION // 2 - DRIFT)
    trial.expect_range("elsewhere", elsewhere.usage, "bytes", most=PORTION // 4)


def is_emptied(cgroup: Cgroup) -> bool:
    cgroup.squeeze(DRIFT)
    return cgroup.usage < PORTION // 4


def use(afresh: bool) -> None:
    if afresh:
        _mappings.append(loads.small_pages(PORTION // 2))
    _mappings[-1][::PAGE]  # reading brings a page back; writing could copy it
    if afresh:
        loads.write_to(_mappings[-1])
