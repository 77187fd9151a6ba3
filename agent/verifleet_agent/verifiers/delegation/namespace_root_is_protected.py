import os
import stat

from verifleet_agent.kit import Cgroup, Trial, attempt, verifier
from verifleet_agent.verifiers.delegation._delegating import insider_of

NEEDED = {"cgroup.procs", "cgroup.threads", "cgroup.subtree_control"}
LIMITS = """
    cgroup.freeze cgroup.kill cgroup.max.depth cgroup.max.descendants cgroup.type
    memory.high memory.low memory.max memory.min memory.swap.max pids.max
"""


@verifier(
    claim="Under nsdelegate, a namespace may write only its root's files in /sys/kernel/cgroup/delegate "
    "(others give EPERM), and any file below",
    needs=["memory.hierarchy=v2", "pids.hierarchy=v2", "cgroup.options=nsdelegate"],
    control="do not make the namespace",
    source="Documentation/admin-guide/cgroup-v2.rst, Model of Delegation",
)
def verify(trial: Trial) -> None:
    (top,) = trial.scratch.tree("top", enable="pids")
    trial.scratch.enable("memory")
    insider, leaf = insider_of(trial, top, confined=not trial.control), top.child("leaf")
    delegated = Cgroup("/sys/kernel/cgroup").read("delegate").split()
    writable = {name for name in os.listdir(top.path) if os.stat(f"{top.path}/{name}").st_mode & stat.S_IWUSR}

    # No file takes this text, so nothing changes where the write gets through.
    through = {name for name in writable - {"leaf"} if attempt(insider.call, top.write, name, "?") != "EPERM"}

    trial.expect_equal("open_but_not_listed", " ".join(sorted(through.difference(delegated))), "")
    trial.expect_equal("limits_open", " ".join(sorted(through.intersection(LIMITS.split()))), "")
    trial.expect_equal("needed_but_shut", " ".join(sorted(NEEDED - through)), "")
    insider.call(leaf.add, 0)
    insider.call(top.enable, "pids")
    trial.expect_equal("limit_below", attempt(insider.call, leaf.write, "pids.max", 9), "ok")
