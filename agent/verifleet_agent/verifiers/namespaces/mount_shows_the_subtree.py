import os

from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import mount_privately


@verifier(
    claim="cgroup2, mounted from inside a cgroup namespace, has the namespace's root at its top",
    needs=["core.hierarchy=v2"],
    control="make the namespace one level higher",
    source="Documentation/admin-guide/cgroup-v2.rst, Interaction with Other Namespaces",
)
def verify(trial: Trial) -> None:
    parent, top, below = trial.scratch.tree("parent", "parent/top", "parent/top/below")
    insider = trial.spawn(parent if trial.control else top)
    insider.call(loads.unshare, loads.CLONE_NEWCGROUP)
    below.add(insider.pid)

    mounted = insider.call(mount_privately, trial.scratch.mount_options())

    trial.expect_equal("top_is_the_root", insider.call(os.stat, mounted.path).st_ino == top.inode, True)
    trial.expect_equal("sees_child", insider.call(mounted.has, "below"), True)
