"""The two ways of handing a cgroup over: to a user, and to a cgroup namespace."""

import os

from verifleet_agent.kit import NOBODY, Cgroup, Trial, Worker, loads


def hand_over(*cgroups: Cgroup) -> None:
    for cgroup in cgroups:
        for name in (".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"):
            os.chown(f"{cgroup.path}/{name}", NOBODY, NOBODY)


def user_in(trial: Trial, cgroup: Cgroup) -> Worker:
    user = trial.spawn(cgroup)
    user.call(loads.become_nobody)
    trial.require(user.call(os.access, cgroup.path, os.X_OK), "the user cannot reach the scratch cgroup")
    return user


def insider_of(trial: Trial, cgroup: Cgroup, confined: bool = True) -> Worker:
    """A member that has made the cgroup the root of its namespace."""
    insider = trial.spawn(cgroup)
    insider.call(loads.unshare, loads.CLONE_NEWCGROUP if confined else 0)
    return insider
