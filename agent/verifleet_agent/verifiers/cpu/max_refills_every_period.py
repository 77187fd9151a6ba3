import time

from verifleet_agent.kit import Trial, best_of, steady_window, verifier
from verifleet_agent.verifiers.cpu._spinning import PERIOD, QUOTA, spinners


@verifier(
    claim="A spinning process's quota is renewed as often as the period in cpu.max says",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="give the same share over a period five times as long",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max",
)
def verify(trial: Trial) -> None:
    leaf, stretch = trial.scratch, 5 if trial.control else 1
    leaf.write("cpu.max", f"{QUOTA * stretch} {PERIOD * stretch}")
    (worker,) = spinners(trial, leaf)
    at_first = worker.cpu_seconds

    def periods_a_second() -> float:
        """The kernel stops its timer after a period in which the process got no turn."""
        began, before = time.monotonic(), leaf.number("cpu.stat", "nr_periods")
        steady_window(0.4, since=began)
        return round((leaf.number("cpu.stat", "nr_periods") - before) / (time.monotonic() - began), 1)

    due = 10**6 // PERIOD
    rate = best_of(periods_a_second, due * 0.7, capped=True)
    trial.require(worker.busy, "the process did not spin")
    trial.expect_range("periods", rate, "a second", least=due * 0.7, most=due * 1.3)
    # The timer also ticks when it hands out nothing.
    trial.expect_soon("quotas_used", lambda: int((worker.cpu_seconds - at_first) * 10**6 / QUOTA), least=10)
