"""What the verifiers of peaks share."""

import os

from verifleet_agent.kit import LOAD, SLACK, Cgroup, Trial, eventually, loads


def survive_child(trial: Trial, peak_file: str) -> None:
    """The control recreates the parent too."""
    grandparent = trial.scratch.enable("memory").child("grandparent").enable("memory")
    parent = grandparent.child("parent").enable("memory")
    child = parent.child("child")
    load = trial.load(LOAD)
    worker = trial.spawn(child)
    worker.call(loads.touch, load)
    worker.stop()

    family = {"grandparent": grandparent, "parent": parent, "child": child}
    before = {n: trial.record(f"{n}_peak_before", c.number(peak_file), "bytes") for n, c in family.items()}
    trial.require(
        min(before.values()) >= load, "the load was not charged to the child and both its ancestors"
    )

    old_inode = child.inode
    child.remove()
    if trial.control:
        parent.remove()
        grandparent.child("parent").enable("memory")
    trial.require(parent.child("child").inode != old_inode, "the child is still the old cgroup")

    for name in ("grandparent", "parent"):
        trial.expect_equal(f"{name}_peak_after", family[name].number(peak_file), before[name], "bytes")
    trial.expect_range("child_peak_after", child.number(peak_file), "bytes", most=SLACK)


def spike(trial: Trial, cgroup: Cgroup, usage_file: str) -> int:
    """Charges a load to the cgroup and frees it again. Returns its size."""
    load = trial.load(LOAD)
    worker = trial.spawn(cgroup)
    worker.call(loads.touch, load)
    loaded = trial.record("usage_loaded", cgroup.number(usage_file), "bytes")
    trial.require(loaded >= load, "the load was not charged")
    worker.stop()
    trial.require(eventually(lambda: cgroup.number(usage_file) < SLACK), "the load was not freed")
    return load


class PeakDescriptor:
    """One open memory.peak. It is closed when the verifier ends."""

    def __init__(self, cgroup: Cgroup) -> None:
        self._fd = os.open(f"{cgroup.path}/memory.peak", os.O_RDWR)

    def reset(self) -> None:
        os.write(self._fd, b"reset\n")

    def read(self) -> int:
        return int(os.pread(self._fd, 64, 0))
