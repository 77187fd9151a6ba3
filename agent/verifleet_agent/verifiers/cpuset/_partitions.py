"""Partitions take CPUs from the whole host, so they are made beside the scratch cgroup and not in it."""

import os

from verifleet_agent.kit import Blocked, Cgroup, Trial, attempt, listen
from verifleet_agent.verifiers.cpuset._lists import listed, two_cpus


def top_level(trial: Trial, cpus: object, kind: str = "member") -> Cgroup:
    cgroup = trial.host.top_level_cgroup()
    cgroup.write("cpuset.cpus", cpus)
    # Removing a partition gives its CPUs back only after a while.
    trial.host.write(f"{cgroup.path}/cpuset.cpus.partition", kind)
    return cgroup


def state(cgroup: Cgroup) -> str:
    """Without the reason that follows "invalid"."""
    return cgroup.read("cpuset.cpus.partition").partition(" (")[0]


def is_granted(cgroup: Cgroup, cpu: int) -> bool:
    return cpu in listed(cgroup, "cpuset.cpus.effective")


def cpu_switch(cpu: int) -> str:
    path = f"/sys/devices/system/cpu/cpu{cpu}/online"
    if not os.path.exists(path):
        raise Blocked(f"CPU {cpu} cannot be taken offline", "Boot a kernel built with CONFIG_HOTPLUG_CPU=y")
    return path


def expect_to_follow_hotplug(trial: Trial, kind: str) -> None:
    """The control leaves the CPU online."""
    _, last = two_cpus()
    partition = top_level(trial, last, kind)
    trial.spawn(partition, pinned=False)

    for name, online, due in (("offline", int(trial.control), f"{kind} invalid"), ("online", 1, kind)):
        (listener,) = listen("cpuset.cpus.partition", partition)
        answer = attempt(trial.host.write, cpu_switch(last), online)
        if answer == "EBUSY" and not online:
            raise Blocked("this kernel keeps a partition's last CPU online", "Boot a newer kernel")
        trial.require(answer == "ok", f"switching the CPU gave {answer}")
        trial.expect_notice(f"hears_{name}", listener)
        trial.expect_equal(name, state(partition), due)
