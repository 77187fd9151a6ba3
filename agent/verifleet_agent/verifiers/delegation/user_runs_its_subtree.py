import os

from verifleet_agent.kit import NOBODY, Cgroup, Trial, attempt, verifier
from verifleet_agent.verifiers.delegation._delegating import hand_over, user_in


@verifier(
    claim="A user who is given a cgroup can build, populate and limit a subtree in it, but not change that "
    "cgroup's own limits",
    needs=["pids.hierarchy=v2", "root"],
    control="give the user pids.max too",
    source="Documentation/admin-guide/cgroup-v2.rst, Model of Delegation",
)
def verify(trial: Trial) -> None:
    top = trial.scratch.enable("pids").child("top")
    hand_over(top)
    if trial.control:
        os.chown(f"{top.path}/pids.max", NOBODY, NOBODY)
    user, leaf = user_in(trial, top), Cgroup(f"{top.path}/leaf")

    trial.expect_equal("mkdir", attempt(user.call, top.child, "leaf"), "ok")
    trial.expect_equal("move", attempt(user.call, leaf.add, 0), "ok")
    trial.expect_equal("enable", attempt(user.call, top.enable, "pids"), "ok")
    trial.expect_equal("limit_below", attempt(user.call, leaf.write, "pids.max", 5), "ok")
    trial.expect_equal("own_limit", attempt(user.call, top.write, "pids.max", 5), "EACCES")
    trial.expect_equal("mkdir_beside", attempt(user.call, trial.scratch.child, "beside"), "EACCES")
