from verifleet_agent.kit import Trial, loads, verifier
from verifleet_agent.verifiers.cpu._room import require_a_whole_cpu
from verifleet_agent.verifiers.pressure._stalls import contend_briefly


@verifier(
    claim="While one member runs and another waits, cpu.pressure counts some but not full; a throttled "
    "cgroup counts both",
    needs=["has.cpu.pressure", "has.cpu.max"],
    control="set no quota",
    source="Documentation/accounting/psi.rst",
)
def verify(trial: Trial) -> None:
    require_a_whole_cpu(trial.scratch)
    shared, throttled = trial.scratch.tree("shared", "throttled", enable="cpu")
    shared.stalled("cpu", "full")
    contend_briefly(trial, shared)
    trial.expect_range(
        "some_beyond_full", shared.stalled("cpu") - shared.stalled("cpu", "full"), "us", least=50_000
    )

    worker = trial.spawn(throttled)
    throttled.write("cpu.max", f"{'max' if trial.control else 5000} 50000")
    worker.call(loads.burn, 0.03)

    held = trial.record("throttled", throttled.number("cpu.stat", "throttled_usec"), "us")
    trial.expect_range(
        "full_when_throttled", throttled.stalled("cpu", "full"), "us", least=max(held // 2, 100_000)
    )
