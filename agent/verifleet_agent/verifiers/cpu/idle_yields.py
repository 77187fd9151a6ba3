from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import shares, spinners


@verifier(
    claim="A cgroup with cpu.idle gets next to nothing of a CPU that a sibling wants, even one of low weight",
    needs=["cpu.hierarchy=v2", "has.cpu.idle"],
    control="leave cpu.idle at 0",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.idle",
)
def verify(trial: Trial) -> None:
    idle, normal = trial.scratch.tree("idle", "normal", enable="cpu")
    normal.write("cpu.weight", 20)
    workers = spinners(trial, idle, normal)
    idle.write("cpu.idle", 0 if trial.control else 1)

    of_idle, of_normal = shares(trial, workers)

    trial.expect_range("idle_part", round(100 * of_idle / (of_idle + of_normal)), "%", most=15)
