import os

from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.delegation._delegating import insider_of


@verifier(
    claim="Under nsdelegate a move is judged by the cgroup namespace in which cgroup.procs was opened, not "
    "the writer's",
    needs=["core.hierarchy=v2", "root", "cgroup.options=nsdelegate"],
    control="open the file outside the namespace",
    source='Linux commit "cgroup: Use open-time cgroup namespace for process migration perm checks"',
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.tree("home", "target")
    outside = os.open("/proc/self/ns/cgroup", os.O_RDONLY)
    worker = insider_of(trial, home, confined=not trial.control)

    procs = worker.call(os.open, f"{target.path}/cgroup.procs", os.O_WRONLY)
    worker.call(loads.libc, "setns", outside, loads.CLONE_NEWCGROUP)

    trial.expect_equal("move", attempt(worker.call, os.write, procs, b"0"), "ENOENT")
