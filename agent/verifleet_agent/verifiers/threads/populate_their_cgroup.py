import os

from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.threads._pools import pool


@verifier(
    claim="One thread makes a threaded cgroup and its ancestors populated, and keeps it from being removed",
    needs=["has.cgroup.type"],
    control="leave the thread with its process",
    source="Documentation/admin-guide/cgroup-v2.rst, Threads, and [Un]populated Notification",
)
def verify(trial: Trial) -> None:
    root, home, middle, leaf = pool(trial.scratch, "home", "middle", "middle/leaf")
    worker = trial.spawn()
    home.add(worker.pid)
    thread = worker.call(loads.start_thread)
    (home if trial.control else leaf).write("cgroup.threads", thread)

    for name, cgroup in (("leaf", leaf), ("middle", middle), ("root", root), ("above", trial.scratch)):
        trial.expect_equal(name, cgroup.number("cgroup.events", "populated"), 1)
    trial.expect_equal("rmdir", attempt(os.rmdir, leaf.path), "EBUSY")
    home.add(worker.pid)
    trial.expect_equal("middle_afterwards", middle.number("cgroup.events", "populated"), 0)
