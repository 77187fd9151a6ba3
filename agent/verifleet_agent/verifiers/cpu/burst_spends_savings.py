import time

from verifleet_agent.kit import Trial, best_of, loads, verifier

# Small beside the period, so that a process can overrun them by far even on a busy host.
QUOTA, BURST, PERIOD = 10_000, 2_000, 100_000


@verifier(
    claim="With cpu.max.burst a cgroup that was idle overruns its quota by no more than the burst, and "
    "cpu.stat counts that",
    needs=["cpu.hierarchy=v2", "has.cpu.max", "has.cpu.max.burst"],
    control="allow no burst",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max.burst; Documentation/scheduler/sched-bwc.rst",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch
    worker = trial.spawn(leaf)
    leaf.write("cpu.max", f"{QUOTA} {PERIOD}")
    leaf.write("cpu.max.burst", 0 if trial.control else BURST)

    def bursts_after_a_rest() -> int:
        time.sleep(2.2 * PERIOD / 1e6)
        worker.call(loads.burn, 3 * QUOTA / 1e6)
        return leaf.number("cpu.stat", "nr_bursts")

    trial.expect_range("bursts", best_of(bursts_after_a_rest, 1), least=1)
    spent, bursts = leaf.number("cpu.stat", "burst_usec"), leaf.number("cpu.stat", "nr_bursts")
    trial.expect_range("burst_time", spent, "us", least=100, most=BURST * bursts)
