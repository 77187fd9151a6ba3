import os

from verifleet_agent.kit import Cgroup, Trial, loads, verifier


@verifier(
    claim="cgroup.procs gives PIDs as the reader's PID namespace knows them, and none of a process outside "
    "it",
    needs=["core.hierarchy=v2"],
    control="read without a new PID namespace",
    source="pid_namespaces(7); cgroup_procs_show() in kernel/cgroup/cgroup.c",
)
def verify(trial: Trial) -> None:
    cgroup = trial.scratch.child("shared")
    outsider = trial.spawn(cgroup)

    outsider.call(loads.unshare, 0 if trial.control else loads.CLONE_NEWPID)

    trial.expect_equal("visible_pids", outsider.call(members_seen_by_child, cgroup), "1")


def members_seen_by_child(cgroup: Cgroup) -> str:
    answer, sender = os.pipe()
    if os.fork() == 0:
        try:
            os.write(sender, " ".join(map(str, cgroup.members())).encode())
        finally:
            os._exit(0)
    os.close(sender)
    os.wait()
    return os.read(answer, 4096).decode()
