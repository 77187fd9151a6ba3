import os

from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.namespaces._views import path_of


@verifier(
    claim="Joining a cgroup namespace changes what a process sees, and not the cgroup that it is in",
    needs=["core.hierarchy=v2", "root"],
    control="do not join",
    source="Documentation/admin-guide/cgroup-v2.rst, Migration and setns(2)",
)
def verify(trial: Trial) -> None:
    creator, joiner = (trial.spawn(cgroup) for cgroup in trial.scratch.tree("theirs", "own"))
    creator.call(loads.unshare, loads.CLONE_NEWCGROUP)
    namespace = joiner.call(os.open, f"/proc/{creator.pid}/ns/cgroup", os.O_RDONLY)

    if not trial.control:
        joiner.call(loads.libc, "setns", namespace, loads.CLONE_NEWCGROUP)

    trial.expect_equal("sees_itself_at", joiner.call(path_of, joiner.pid), "/../own")
    trial.expect_equal("sees_creator_at", joiner.call(path_of, creator.pid), "/")
    trial.expect_equal("is_in", trial.scratch.locate(joiner.pid), "own")
