from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="Writing a PID to cgroup.procs moves that process, and /proc/PID/cgroup agrees",
    needs=["core.hierarchy=v2"],
    control="write the PID to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    target, sibling = trial.scratch.child("target"), trial.scratch.child("sibling")
    pid = trial.spawn().pid
    trial.require(trial.scratch.locate(pid) != "target", "the process began in the target")

    (sibling if trial.control else target).add(pid)

    trial.expect_equal("listed_in_target", pid in target.members(), True)
    trial.expect_equal("proc_cgroup", trial.scratch.locate(pid), "target")
