from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import expect_three_to_one


@verifier(
    claim="Siblings with cpu.weight 300 and 100 divide a contended CPU about three to one",
    needs=["cpu.hierarchy=v2", "has.cpu.weight"],
    control="give both the same weight",
    source="Documentation/admin-guide/cgroup-v2.rst, Weights",
)
def verify(trial: Trial) -> None:
    expect_three_to_one(trial, "cpu.weight", 100)
