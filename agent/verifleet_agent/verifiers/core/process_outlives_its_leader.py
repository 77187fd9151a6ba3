import os

from verifleet_agent.kit import Trial, attempt, loads, verifier
from verifleet_agent.verifiers.core._leaders import end_main_thread


@verifier(
    claim="A process whose main thread has exited stays in cgroup.procs, keeps its cgroup in use and can be "
    "moved, while another thread runs",
    needs=["core.hierarchy=v2"],
    control="start no other thread",
    source='Documentation/admin-guide/cgroup-v2.rst, cgroup.procs; Linux commit "cgroup: Include dying '
    'leaders with live threads in PROCS iterations"',
)
def verify(trial: Trial) -> None:
    home = trial.scratch.child("home")
    worker = trial.spawn(home)
    if not trial.control:
        worker.call(loads.start_thread)

    end_main_thread(trial, worker)

    trial.expect_equal("listed", home.members() == [worker.pid], True)
    trial.expect_equal("populated", home.number("cgroup.events", "populated"), 1)
    trial.expect_equal("rmdir", attempt(os.rmdir, home.path), "EBUSY")

    target = trial.scratch.child("target")
    trial.expect_equal("move", attempt(target.add, worker.pid), "ok")
    trial.expect_equal("threads_moved", len(set(target.threads()) - {worker.pid}), 1, "threads")
