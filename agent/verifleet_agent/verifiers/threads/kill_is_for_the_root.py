from verifleet_agent.kit import Trial, attempt, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="cgroup.kill gives EOPNOTSUPP in a threaded cgroup, and at the thread root it kills the processes "
    "of the subtree",
    needs=["has.cgroup.kill"],
    control="write to the thread root both times",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    root, threaded = pool(trial.scratch, "threaded")
    worker = trial.spawn(root)
    threaded.add(worker.pid)

    trial.expect_equal(
        "below", attempt((root if trial.control else threaded).write, "cgroup.kill", 1), "EOPNOTSUPP"
    )
    trial.expect_equal("worker_after_refusal", worker.fate(), "survived")
    root.write("cgroup.kill", 1)
    trial.expect_equal("worker", worker.fate(), "killed")
