import os

from verifleet_agent.kit import PORTION, Cgroup, Trial, attempt, charge_anonymous, loads, verifier
from verifleet_agent.verifiers.memory._statistics import Statistics


@verifier(
    claim="On v1, an eventfd hears when a subtree's usage crosses its threshold, in either direction, and "
    "not of one that is out of reach",
    needs=["memory.hierarchy=v1", "!config.PREEMPT_RT"],
    control="do the work outside the subtree",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Memory thresholds",
)
def verify(trial: Trial) -> None:
    stats, load = Statistics(trial), trial.load(PORTION)
    near, far = threshold(stats.top, load // 2), threshold(stats.top, 2 * load)

    worker = charge_anonymous(trial, stats.home, load)
    trial.expect_equal("rising", rang(near), True)
    worker.call(loads.release)
    trial.expect_equal("falling", rang(near), True)
    trial.expect_equal("out_of_reach", rang(far), False)


def threshold(cgroup: Cgroup, size: int) -> int:
    bell = loads.libc("eventfd", 0, os.O_NONBLOCK)
    usage = os.open(f"{cgroup.path}/memory.usage_in_bytes", os.O_RDONLY)
    cgroup.write("cgroup.event_control", f"{bell} {usage} {size}")
    return bell


def rang(bell: int) -> bool:
    return attempt(os.read, bell, 8) == "ok"
