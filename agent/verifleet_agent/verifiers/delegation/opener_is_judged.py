import os

from verifleet_agent.kit import NOBODY, Trial, attempt, verifier
from verifleet_agent.verifiers.delegation._delegating import hand_over


@verifier(
    claim="A move is judged by the credentials of whoever opened cgroup.procs, so root cannot be tricked "
    "into writing for a user",
    needs=["core.hierarchy=v2", "root"],
    control="open the file as root",
    source='Linux commit "cgroup: Use open-time credentials for process migraton perm checks"',
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.tree("home", "target")
    hand_over(home, target)
    worker = trial.spawn(home)

    worker.call(os.seteuid, 0 if trial.control else NOBODY)
    procs = worker.call(os.open, f"{target.path}/cgroup.procs", os.O_WRONLY)
    worker.call(os.seteuid, 0)

    trial.expect_equal("move", attempt(worker.call, os.write, procs, b"0"), "EACCES")
