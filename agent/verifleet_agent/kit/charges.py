"""Putting memory of a known kind into a cgroup."""

from __future__ import annotations

from verifleet_agent.kit import loads
from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.trial import Trial
from verifleet_agent.kit.workload import Worker


def charge_cache(trial: Trial, cgroup: Cgroup, size: int) -> Worker:
    """Returns the new member that has read that much of a file."""
    file = loads.uncached_file(size)
    worker = trial.spawn(cgroup)
    worker.call(loads.read_through, file)
    trial.require(cgroup.usage >= size, "the file was not cached")
    return worker


def charge_anonymous(trial: Trial, cgroup: Cgroup, size: int) -> Worker:
    """Returns the new member that holds it."""
    worker = trial.spawn(cgroup)
    worker.call(loads.touch_small_pages, size)
    trial.require(cgroup.usage >= size, "the load was not charged")
    return worker
