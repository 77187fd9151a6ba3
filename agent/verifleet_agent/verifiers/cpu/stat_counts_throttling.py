import os
import time

from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="cpu.stat counts the periods that passed, those that ended throttled, and the time spent throttled "
    "in microseconds",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="set no quota",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.stat",
)
def verify(trial: Trial) -> None:
    busy, light = trial.scratch.tree("busy", "light", enable="cpu")
    worker, dozer = trial.spawn(busy), trial.spawn(light)
    dozer.call(os.getpid)
    began = time.monotonic()
    busy.write("cpu.max", f"{'max' if trial.control else 5000} 50000")
    light.write("cpu.max", "1000000 50000")

    worker.call(loads.burn, 0.04)
    dozer.call(loads.burn, 0.01)

    keys = ("nr_throttled", "nr_periods", "throttled_usec")
    throttled, periods, waited = (busy.number("cpu.stat", key) for key in keys)
    window = trial.record("window", round((time.monotonic() - began) * 1e6), "us")
    trial.expect_range("periods", periods, least=3, most=window // 50_000 + 3)
    trial.expect_range("throttled_periods", throttled, least=1, most=periods)
    trial.expect_range("throttled_time", waited, "us", least=window // 5, most=window)
    trial.expect_equal("throttled_under_quota", light.number("cpu.stat", "nr_throttled"), 0, "periods")
