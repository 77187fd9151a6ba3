import os

from verifleet_agent.kit import NOBODY, Trial, attempt, verifier
from verifleet_agent.verifiers.delegation._delegating import hand_over, user_in


@verifier(
    claim="Moving a thread takes write access to cgroup.procs of the common ancestor, as moving a process "
    "does",
    needs=["has.cgroup.type", "root"],
    control="give the user that file",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.threads",
)
def verify(trial: Trial) -> None:
    root, home, target = trial.scratch.tree("root", "root/home", "root/target")
    user = user_in(trial, trial.scratch)
    for cgroup in (home, target):
        cgroup.write("cgroup.type", "threaded")
    home.add(user.pid)
    hand_over(home, target)
    os.chown(f"{root.path}/cgroup.{'procs' if trial.control else 'threads'}", NOBODY, NOBODY)

    trial.expect_equal("move", attempt(user.call, target.write, "cgroup.threads", user.pid), "EACCES")
