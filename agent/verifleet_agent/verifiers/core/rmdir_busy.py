import os

from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A cgroup with a live process refuses rmdir with EBUSY, and can be removed once it is empty",
    needs=["core.hierarchy=v2"],
    control="move the process out first",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    cgroup, elsewhere = trial.scratch.child("occupied"), trial.scratch.child("elsewhere")
    pid = trial.spawn(cgroup).pid
    if trial.control:
        elsewhere.add(pid)

    trial.expect_equal("rmdir_occupied", attempt(os.rmdir, cgroup.path), "EBUSY")
    elsewhere.add(pid)
    trial.expect_equal("rmdir_empty", attempt(os.rmdir, cgroup.path), "ok")
