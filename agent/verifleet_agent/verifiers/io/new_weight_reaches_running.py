from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.io._sharing import Rivals


@verifier(
    claim="A change of the default in io.weight applies to processes that are already reading",
    needs=[
        "io.hierarchy=v2",
        "io.device",
        "has.io.weight",
        "has.io.cost.qos",
        "disposable",
        "root",
        "!container",
    ],
    control="change nothing",
    source="Documentation/admin-guide/cgroup-v2.rst, io.weight",
)
def verify(trial: Trial) -> None:
    rivals = Rivals(trial)
    rivals.start()

    rivals.heavy.write("io.weight", 20 if trial.control else 60)

    rivals.expect_three_to_one()
