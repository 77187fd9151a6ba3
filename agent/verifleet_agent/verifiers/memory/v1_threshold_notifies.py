from verifleet_agent.kit import PORTION, Trial, charge_anonymous, loads, verifier
from verifleet_agent.verifiers.memory._bells import bell, rang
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
    near, far = (bell(stats.top, "memory.usage_in_bytes", size) for size in (load // 2, 2 * load))

    worker = charge_anonymous(trial, stats.home, load)
    trial.expect_equal("rising", rang(near), True)
    worker.call(loads.release)
    trial.expect_equal("falling", rang(near), True)
    trial.expect_equal("out_of_reach", rang(far), False)
