from verifleet_agent.kit import Trial, attempt, loads, unstalled, verifier
from verifleet_agent.verifiers.cpu._pacing import A_QUARTER, MOST_OF_A_QUARTER, paced_share
from verifleet_agent.verifiers.cpu._room import require_a_whole_cpu


@verifier(
    claim="A grandparent's cpu.max binds a cgroup whose own is higher, and a quota that comes later binds a "
    "process that is already there",
    needs=["cpu.hierarchy=v2", "has.cpu.max"],
    control="set no quota above",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max, and Limits",
)
def verify(trial: Trial) -> None:
    require_a_whole_cpu(trial.scratch)
    top, _, leaf = trial.scratch.tree("top", "top/middle", "top/middle/leaf", enable="cpu")
    worker = trial.spawn(leaf)
    worker.call(loads.burn, 0.01)

    top.write("cpu.max", "max" if trial.control else A_QUARTER)
    trial.expect_equal("higher_quota_below", attempt(leaf.write, "cpu.max", "18000 20000"), "ok")

    trial.expect_range("cpu_share", unstalled(lambda: worker.call(paced_share)), "%", most=MOST_OF_A_QUARTER)
    trial.expect_range("throttled_above", top.number("cpu.stat", "nr_throttled"), "periods", least=1)
