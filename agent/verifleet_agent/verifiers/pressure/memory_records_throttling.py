import time

from verifleet_agent.kit import PORTION, SLACK, Trial, charge_anonymous, loads, steady_window, verifier


@verifier(
    claim="Time that a process is made to sleep for outgrowing memory.high shows in memory.pressure",
    needs=["memory.hierarchy=v2", "has.memory.pressure", "kernel.version>=5.4"],
    control="set no threshold",
    source="Documentation/accounting/psi.rst; Documentation/admin-guide/cgroup-v2.rst, memory.high",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.forbid_swap()
    leaf.stalled("memory")
    worker = charge_anonymous(trial, leaf, trial.load(PORTION))
    leaf.write("memory.high", "max" if trial.control else leaf.usage)
    worker.start(loads.touch_small_pages, 2 * SLACK)
    is_held = worker.gets_held()

    began, before = time.monotonic(), leaf.stalled("memory")
    steady_window(0.4, since=began)
    stalled = (leaf.stalled("memory") - before) / 1e6 / (time.monotonic() - began)

    trial.require((is_held and worker.busy) or trial.control, "the process was not held back")
    trial.expect_range("stalled", round(100 * stalled), "%", least=50)
