from verifleet_agent.kit import Trial, verifier
from verifleet_agent.verifiers.cpu._spinning import expect_three_to_one


@verifier(
    claim="On v1, siblings with cpu.shares 3072 and 1024 divide a contended CPU about three to one",
    needs=["cpu.hierarchy=v1", "has.cpu.shares"],
    control="give both the same shares",
    source="Documentation/scheduler/sched-design-CFS.rst, Group scheduler extensions to CFS",
)
def verify(trial: Trial) -> None:
    expect_three_to_one(trial, "cpu.shares", 1024)
