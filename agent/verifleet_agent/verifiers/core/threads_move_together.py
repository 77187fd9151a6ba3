import os
import threading

from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="Writing one thread's id to cgroup.procs moves every thread of its process",
    needs=["has.cgroup.threads"],
    control="write it to cgroup.threads of a threaded cgroup",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    home = trial.scratch.child("home")
    target = home.child("target")
    if trial.control:
        target.write("cgroup.type", "threaded")
    worker = trial.spawn(home)
    threads = worker.call(start_threads, 3)
    trial.require(len(threads) == 4, "the worker did not start its threads")

    target.write("cgroup.threads" if trial.control else "cgroup.procs", max(set(threads) - {worker.pid}))

    moved = [thread for thread in threads if target.locate(worker.pid, thread) == "."]
    trial.expect_equal("moved", len(moved), 4, "threads")


def start_threads(count: int) -> "list[int]":
    for _ in range(count):
        threading.Thread(target=threading.Event().wait).start()
    return [int(name) for name in os.listdir("/proc/self/task")]
