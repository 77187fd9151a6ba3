import os
import signal
import time

from verifleet_agent.kit import Trial, loads, steady_window, verifier


@verifier(
    claim="With two processes spinning on one CPU, cpu.pressure shows that one was waiting for most of the "
    "time",
    needs=["has.cpu.pressure"],
    control="let both sleep",
    source="Documentation/accounting/psi.rst",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    for worker in (trial.spawn(leaf), trial.spawn(leaf)):
        worker.call(os.getpid)
        worker.start(signal.pause if trial.control else loads.spin)

    began, before = time.monotonic(), leaf.stalled("cpu")
    steady_window(0.4, since=began)
    window = trial.record("window", round(time.monotonic() - began, 3), "s")
    waited = trial.record("waited", leaf.stalled("cpu") - before, "us")

    trial.expect_range("waiting_share", round(100 * waited / 1e6 / window, 1), "%", least=50)
