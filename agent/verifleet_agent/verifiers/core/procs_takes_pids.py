from verifleet_agent.kit import Trial, answer_to, verifier


@verifier(
    claim="cgroup.procs takes 0 for the writer itself, and refuses a PID that is gone with ESRCH and other "
    "text with EINVAL",
    needs=["core.hierarchy=v2"],
    control="have the process write 0 to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.procs; cgroups(7)",
)
def verify(trial: Trial) -> None:
    target, sibling = trial.scratch.tree("target", "sibling")
    worker, gone = trial.spawn(), trial.spawn()
    gone.stop()

    for name, text, due in (
        ("gone", gone.pid, "ESRCH"),
        ("negative", -1, "EINVAL"),
        ("word", "self", "EINVAL"),
    ):
        trial.expect_equal(name, answer_to(target, "cgroup.procs", text), due)
    worker.call((sibling if trial.control else target).add, 0)

    trial.expect_equal("writer", trial.scratch.locate(worker.pid), "target")
    trial.expect_equal("members", len(target.members()), 1, "processes")
