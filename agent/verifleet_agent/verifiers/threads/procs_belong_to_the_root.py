from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="The thread root's cgroup.procs lists its subtree's processes once each; below it, that file moves "
    "a whole process but cannot be read",
    needs=["has.cgroup.type"],
    control="start the process outside the subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads",
)
def verify(trial: Trial) -> None:
    root, first, _, nested = pool(trial.scratch, "first", "second", "second/nested")
    worker = trial.spawn()
    thread = worker.call(loads.start_thread)
    if not trial.control:
        first.add(worker.pid)
        nested.write("cgroup.threads", thread)

    trial.expect_equal("listed_at_root", root.members().count(worker.pid), 1, "times")
    trial.expect_equal("read_below", attempt(first.members), "EOPNOTSUPP")
    nested.add(thread)
    trial.expect_equal("moved_together", len(nested.threads()), 2, "threads")
