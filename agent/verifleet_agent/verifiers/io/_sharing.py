"""Two siblings that read from a disk whose cost model allows 200 reads a second."""

import time

from verifleet_agent.kit import Trial, best_of, eventually, steady_window
from verifleet_agent.verifiers.io._disk import Disk, enable_cost_model


class Rivals:
    """Both begin with a weight of 20."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self.disk = trial, Disk(trial)
        enable_cost_model(trial, self.disk)
        root, number = trial.host.root, self.disk.number
        root.write("io.cost.model", f"{number} rbps={1 << 40} rseqiops=200 rrandiops=200")
        # A cgroup saves unused budget for five times this latency, and no weight holds while it spends that.
        root.write("io.cost.qos", f"{number} min=100 max=100 rlat=20000 wlat=20000")
        self._both = _, self.heavy = trial.scratch.tree("light", "heavy", enable="io")
        for cgroup in self._both:
            cgroup.write("io.weight", 20)

    def start(self) -> None:
        for cgroup in self._both * 2:  # with one reader each, a cgroup would give away the time between reads
            self._trial.spawn(cgroup).start(self.disk.transfer, "read", 10**6)
        self._trial.require(eventually(lambda: min(self.reads()) > 15), "the readers did not start")

    def reads(self) -> "list[int]":
        return [int(cgroup.fields("io.stat", self.disk.number).get("rios", 0)) for cgroup in self._both]

    def expect_three_to_one(self) -> None:
        heavy_part = best_of(self._heavy_part, 63, capped=True)
        self._trial.expect_range("heavy_part", heavy_part, "%", least=63, most=87)

    def _heavy_part(self) -> int:
        """A host that is too busy for the heavy readers to use their share lowers it."""
        began, before = time.monotonic(), self.reads()
        steady_window(0.8, since=began)
        of_light, of_heavy = (now - start for now, start in zip(self.reads(), before))
        return round(100 * of_heavy / (of_light + of_heavy))
