"""Whether a quota that a verifier sets is the only one that holds its process back."""

from verifleet_agent.kit import Blocked, Cgroup


def require_a_whole_cpu(cgroup: Cgroup) -> None:
    for above in cgroup.ancestors():
        if above.has("cpu.max"):
            quota, period = above.read("cpu.max").split()
            if quota != "max" and int(quota) < int(period):
                raise Blocked(
                    f"{above.path} has cpu.max = {quota} {period}, which would throttle the load too",
                    "Raise it to a whole CPU",
                )
