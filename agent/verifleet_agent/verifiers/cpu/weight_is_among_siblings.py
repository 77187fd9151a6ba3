from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import spin


@verifier(
    claim="Two cgroups of equal weight get equal time, however many processes and whatever weights are "
    "inside one of them",
    needs=["cpu.hierarchy=v2", "has.cpu.weight"],
    control="put all the leaves side by side",
    source="Documentation/admin-guide/cgroup-v2.rst, Weights",
)
def verify(trial: Trial) -> None:
    lone, crowd = trial.scratch.tree("lone", "crowd", enable="cpu")
    leaves = (trial.scratch if trial.control else crowd).tree("a", "b", "c", enable="cpu")
    for leaf in leaves:
        leaf.write("cpu.weight", 1000)

    alone, *together = spin(trial, lone, *leaves)

    trial.expect_range("lone_part", round(100 * alone / (alone + sum(together))), "%", least=40, most=60)
