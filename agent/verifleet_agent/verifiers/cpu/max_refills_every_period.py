from __future__ import annotations

import time

from verifleet_agent.kit import Trial, best_of_each, steady_window, verifier
from verifleet_agent.verifiers.cpu._room import require_a_whole_cpu
from verifleet_agent.verifiers.cpu._spinning import PERIOD, QUOTA, spinners


@verifier(
    claim="A spinning process's quota is renewed as often as the period in cpu.max says",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="give the same share over a period five times as long",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max",
)
def verify(trial: Trial) -> None:
    require_a_whole_cpu(trial.scratch)
    leaf, stretch = trial.scratch, 5 if trial.control else 1
    leaf.write("cpu.max", f"{QUOTA * stretch} {PERIOD * stretch}")
    (worker,) = spinners(trial, leaf)
    due = 10**6 // PERIOD

    def rates() -> tuple[float, float]:
        """The timer stops after a period in which the process got no turn, and may tick without a refill."""
        began, before, used = time.monotonic(), leaf.number("cpu.stat", "nr_periods"), worker.cpu_seconds
        steady_window(0.4, since=began)
        periods, used = leaf.number("cpu.stat", "nr_periods") - before, worker.cpu_seconds - used
        took = time.monotonic() - began
        return round(periods / took, 1), round(used * 10**6 / QUOTA / took, 1)

    periods, quotas = best_of_each(rates, [due * 0.7] * 2, capped=True)
    trial.require(worker.busy, "the process did not spin")
    trial.expect_range("periods", periods, "a second", least=due * 0.7, most=due * 1.3)
    trial.expect_range("quotas_used", quotas, "a second", least=due / 2)
