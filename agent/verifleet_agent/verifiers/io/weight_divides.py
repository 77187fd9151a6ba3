import time

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._sharing import Rivals


@verifier(
    claim="On a disk whose cost model allows 200 reads a second, siblings share no more than that, by "
    "io.weight: a weight of 60 for that disk gets about three times as much as a default of 20",
    needs=[
        "io.hierarchy=v2",
        "io.device",
        "has.io.weight",
        "has.io.cost.qos",
        "disposable",
        "root",
        "!container",
    ],
    control="give both the same weight",
    source="Documentation/admin-guide/cgroup-v2.rst, io.weight and io.cost.model",
)
def verify(trial: Trial) -> None:
    rivals = Rivals(trial)
    rivals.heavy.write("io.weight", f"{rivals.disk.number} {20 if trial.control else 60}")
    rivals.start()
    began, before = time.monotonic(), sum(rivals.reads())

    def rate() -> int:
        return round((sum(rivals.reads()) - before) / (time.monotonic() - began))

    rivals.expect_three_to_one()
    # The kernel makes up for budget that went unused. As the window grows that fades; an overrun stays.
    trial.expect_soon("reads", rate, "per second", most=260)
