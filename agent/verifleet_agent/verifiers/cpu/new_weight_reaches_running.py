import time

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import shares, spinners


@verifier(
    claim="A change of cpu.weight applies to processes that are already spinning",
    needs=["cpu.hierarchy=v2", "has.cpu.weight"],
    control="change nothing",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.weight",
)
def verify(trial: Trial) -> None:
    light, heavy = trial.scratch.tree("light", "heavy", enable="cpu")
    workers = spinners(trial, light, heavy)
    time.sleep(0.05)

    heavy.write("cpu.weight", 100 if trial.control else 400)

    of_light, of_heavy = shares(trial, workers)
    trial.expect_range("heavy_part", round(100 * of_heavy / (of_light + of_heavy)), "%", least=71, most=89)
