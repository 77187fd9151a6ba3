import os

from verifleet_agent.kit import Trial, attempt, eventually, verifier


@verifier(
    claim="A cgroup that holds only a zombie can be removed, and /proc then marks it as deleted",
    needs=["has.cgroup.events"],
    control="keep the process alive",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    cgroup = trial.scratch.child("grave")
    worker = trial.spawn(cgroup)
    if not trial.control:
        worker.start(os._exit, 0)
        worker.await_end()
        eventually(lambda: not cgroup.number("cgroup.events", "populated"))

    trial.expect_equal("rmdir", attempt(os.rmdir, cgroup.path), "ok")
    trial.expect_equal("proc_cgroup", trial.scratch.locate(worker.pid), "grave (deleted)")
