import os

from verifleet_agent.kit import NOBODY, Trial, attempt, verifier


@verifier(
    claim="A user who owns two cgroups cannot move a process between them without access to their common "
    "ancestor",
    needs=["core.hierarchy=v2", "root"],
    control="give the user the ancestor's cgroup.procs too",
    source="Documentation/admin-guide/cgroup-v2.rst, Delegation Containment",
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.child("home"), trial.scratch.child("target")
    for cgroup in (home, target, trial.scratch) if trial.control else (home, target):
        os.chown(f"{cgroup.path}/cgroup.procs", NOBODY, -1)
    user = trial.spawn(home)
    user.call(os.setuid, NOBODY)
    trial.require(attempt(user.call, open_procs, target.path) == "ok", "the user cannot open the target")

    trial.expect_equal("move", attempt(user.call, target.add, user.pid), "EACCES")
    trial.expect_equal("proc_cgroup", trial.scratch.locate(user.pid), "home")


def open_procs(directory: str) -> None:
    os.close(os.open(f"{directory}/cgroup.procs", os.O_WRONLY))
