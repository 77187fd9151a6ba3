import os

from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="Nobody enters a removed cgroup, even through a descriptor that was opened before: the write gives "
    "ENODEV",
    needs=["core.hierarchy=v2"],
    control="leave the cgroup in place",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.stat",
)
def verify(trial: Trial) -> None:
    home, doomed = trial.scratch.tree("home", "doomed")
    worker = trial.spawn(home)
    procs = os.open(f"{doomed.path}/cgroup.procs", os.O_WRONLY)
    if not trial.control:
        doomed.remove()

    trial.expect_equal("move", attempt(os.write, procs, b"%d" % worker.pid), "ENODEV")
    trial.expect_equal("proc_cgroup", trial.scratch.locate(worker.pid), "home")
