from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="While cpu.idle is set, cpu.weight reads 0",
    needs=["cpu.hierarchy=v2", "has.cpu.idle"],
    control="leave cpu.idle at 0",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.weight",
)
def verify(trial: Trial) -> None:
    trial.scratch.write("cpu.idle", 0 if trial.control else 1)

    trial.expect_equal("weight_while_idle", trial.scratch.number("cpu.weight"), 0)
