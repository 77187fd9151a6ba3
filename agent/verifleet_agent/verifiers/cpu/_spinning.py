"""What the verifiers of CPU time share. The time comes from each process's own clock, not from its cgroup."""

import os
import time

from verifleet_agent.kit import Cgroup, Trial, Worker, loads, steady_window

PERIOD, QUOTA = 20_000, 4_000


def spin(trial: Trial, *cgroups: Cgroup) -> "list[float]":
    """Spins a process in each cgroup, all on one CPU. Returns the share of that CPU which each got."""
    return shares(trial, spinners(trial, *cgroups))


def spinners(trial: Trial, *cgroups: Cgroup) -> "list[Worker]":
    workers = [trial.spawn(cgroup) for cgroup in cgroups]
    for worker in workers:
        worker.call(os.getpid)
    for worker in workers:
        worker.start(loads.spin)
    return workers


def shares(trial: Trial, workers: "list[Worker]") -> "list[float]":
    began, before = time.monotonic(), [worker.cpu_seconds for worker in workers]
    steady_window(0.4, since=began)
    used = [worker.cpu_seconds - start for worker, start in zip(workers, before)]
    window = trial.record("window", round(time.monotonic() - began, 3), "s")
    trial.require(max(used) > 0 and all(worker.busy for worker in workers), "a process did not spin")
    return [seconds / window for seconds in used]


def expect_throttled(trial: Trial, cgroup: Cgroup) -> None:
    (share,) = spin(trial, cgroup)
    trial.expect_range("cpu_share", round(100 * share, 1), "%", most=150 * QUOTA / PERIOD)
    trial.expect_range("throttled_periods", cgroup.number("cpu.stat", "nr_throttled"), least=1)


def expect_three_to_one(trial: Trial, weight_file: str, unit: int) -> None:
    """The control gives both cgroups the same weight."""
    light, heavy = trial.scratch.enable("cpu").child("light"), trial.scratch.child("heavy")
    light.write(weight_file, unit)
    heavy.write(weight_file, unit if trial.control else 3 * unit)
    light_share, heavy_share = spin(trial, light, heavy)
    trial.require(light_share > 0, "a process did not spin")
    trial.expect_range("ratio", round(heavy_share / light_share, 2), least=2, most=4.5)
