from verifleet_agent.kit import Blocked, Cgroup, Trial, attempt, verifier


@verifier(
    claim="The kernel's own thread kthreadd cannot be moved: the write gives EINVAL",
    needs=["core.hierarchy=v2", "disposable", "root", "!container"],
    control="move an ordinary process",
    source="cgroup_procs_write_start() in kernel/cgroup/cgroup.c",
)
def verify(trial: Trial) -> None:
    trial.require(Cgroup("/proc/2").read("comm") == "kthreadd", "PID 2 is not kthreadd")
    if trial.host.root.locate(2) != ".":
        raise Blocked("kthreadd is not in the root cgroup")

    pid = trial.spawn().pid if trial.control else 2
    answer = attempt(trial.scratch.add, pid)
    if answer == "ok":
        trial.host.root.add(pid)

    trial.expect_equal("move", answer, "EINVAL")
