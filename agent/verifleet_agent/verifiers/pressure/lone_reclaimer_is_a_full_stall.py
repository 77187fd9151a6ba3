import time

from verifleet_agent.kit import LIGHT_LOAD, Trial, loads, verifier


@verifier(
    claim="While a cgroup's only process reclaims, memory.pressure counts full as well as some",
    needs=["memory.hierarchy=v2", "has.memory.pressure", "sysctl.vm.panic_on_oom!=2"],
    control="set the limit above the load",
    source="Documentation/accounting/psi.rst, Pressure interface",
)
def verify(trial: Trial) -> None:
    load = trial.load(LIGHT_LOAD)
    leaf = trial.scratch.limit_memory(2 * load if trial.control else load // 4)
    file = loads.uncached_file(load)

    worker, until = trial.spawn(leaf), time.monotonic() + 0.1  # the kernel weighs stalls by whole timer ticks
    worker.call(loads.read_through, file)
    while time.monotonic() < until:
        worker.call(loads.read_through, file)

    some = trial.record("some", leaf.stalled("memory"), "us")
    trial.expect_range("full", leaf.stalled("memory", "full"), "us", least=max(1, some // 2), most=some)
