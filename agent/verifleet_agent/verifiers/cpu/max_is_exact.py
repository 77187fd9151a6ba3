from __future__ import annotations

from verifleet_agent.kit import Trial, best_of, verifier
from verifleet_agent.verifiers.cpu._pacing import A_QUARTER, MOST_OF_A_QUARTER, paced_share
from verifleet_agent.verifiers.cpu._room import require_a_whole_cpu


@verifier(
    claim="A cpu.max of 25% gives at most 27.5% of a CPU, and a period that ends throttled has had its quota",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="allow 35%",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max",
)
def verify(trial: Trial) -> None:
    require_a_whole_cpu(trial.scratch)
    leaf = trial.scratch
    leaf.write("cpu.max", "14000 40000" if trial.control else A_QUARTER)
    worker = trial.spawn(leaf)
    seen: list[float] = []

    def time_per_throttled_period() -> float:
        before, throttled = worker.cpu_seconds, leaf.number("cpu.stat", "nr_throttled")
        seen.append(worker.call(paced_share))
        periods = leaf.number("cpu.stat", "nr_throttled") - throttled
        return round(1e6 * (worker.cpu_seconds - before) / max(periods, 1))

    trial.expect_range(
        "time_per_throttled_period", best_of(time_per_throttled_period, 8000, capped=True), "us", least=8000
    )
    trial.expect_range("cpu_share", max(seen), "%", most=MOST_OF_A_QUARTER)
