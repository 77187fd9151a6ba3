import os

from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="Without CAP_SYS_ADMIN a process can neither make nor join a cgroup namespace, and a user "
    "namespace of its own does not let it join",
    needs=["core.hierarchy=v2", "root"],
    control="stay root",
    source="Documentation/admin-guide/cgroup-v2.rst, Migration and setns(2)",
)
def verify(trial: Trial) -> None:
    creator, user = trial.spawn(trial.scratch), trial.spawn()
    creator.call(loads.unshare, loads.CLONE_NEWCGROUP)
    namespace = user.call(os.open, f"/proc/{creator.pid}/ns/cgroup", os.O_RDONLY)
    if not trial.control:
        user.call(loads.become_nobody)

    trial.expect_equal("make", attempt(user.call, loads.libc, "unshare", loads.CLONE_NEWCGROUP), "EPERM")
    trial.expect_equal("join", attempt(user.call, loads.libc, "setns", namespace, 0), "EPERM")
    if attempt(user.call, loads.libc, "unshare", loads.CLONE_NEWUSER) == "ok":
        trial.expect_equal(
            "join_from_user_namespace", attempt(user.call, loads.libc, "setns", namespace, 0), "EPERM"
        )
