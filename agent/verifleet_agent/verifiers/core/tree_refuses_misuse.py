import os

from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A cgroup with a child cannot be removed (EBUSY) or renamed (EPERM), and a name cannot hold a "
    "newline (EINVAL)",
    needs=["core.hierarchy=v2"],
    control="give it no child",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads; cgroup_mkdir()",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.child("parent")
    if not trial.control:
        parent.child("child")

    trial.expect_equal("rename", attempt(os.rename, parent.path, f"{parent.path}-renamed"), "EPERM")
    trial.expect_equal("newline", attempt(parent.child, "two\nlines"), "EINVAL")
    trial.expect_equal("rmdir", attempt(os.rmdir, parent.path), "EBUSY")
