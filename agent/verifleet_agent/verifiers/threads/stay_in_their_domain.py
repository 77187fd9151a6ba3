from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="cgroup.threads refuses with EOPNOTSUPP to move a thread to another resource domain",
    needs=["has.cgroup.type"],
    control="aim within its own subtree",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.threads",
)
def verify(trial: Trial) -> None:
    root, own = pool(trial.scratch, "own")
    _, foreign = pool(trial.scratch.child("other"), "foreign")
    worker = trial.spawn(root)
    thread = worker.call(loads.start_thread)

    for name, target in (
        ("other_subtree", own if trial.control else foreign),
        ("domain", trial.scratch.child("plain")),
    ):
        trial.expect_equal(f"move_to_{name}", attempt(target.write, "cgroup.threads", thread), "EOPNOTSUPP")
    trial.expect_equal("thread", root.locate(worker.pid, thread), ".")
