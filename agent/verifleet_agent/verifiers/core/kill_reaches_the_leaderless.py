from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.core._leaders import end_main_thread


@verifier(
    claim="cgroup.kill ends a process whose main thread has exited while another thread runs",
    needs=["has.cgroup.kill"],
    control="kill an empty sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    target, sibling = trial.scratch.tree("target", "sibling")
    worker = trial.spawn(target)
    thread = worker.call(loads.start_thread)
    end_main_thread(trial, worker)
    trial.require(thread in target.threads(), "the other thread did not stay")

    (sibling if trial.control else target).write("cgroup.kill", 1)

    trial.expect_soon("left", lambda: len(target.threads()), "threads", most=0)
