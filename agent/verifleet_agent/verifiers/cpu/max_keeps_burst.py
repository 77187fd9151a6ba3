from verifleet_agent.kit import Trial, verifier


@verifier(
    claim="Writing cpu.max leaves cpu.max.burst as it is",
    needs=["cpu.hierarchy=v2", "has.cpu.max", "has.cpu.max.burst"],
    control="clear the burst in between",
    source="Linux commit \"sched/core: Fix incorrect initialization of the 'burst' parameter in "
    'cpu_max_write()"',
)
def verify(trial: Trial) -> None:
    trial.scratch.write("cpu.max", 50000)
    trial.scratch.write("cpu.max.burst", 20000)
    if trial.control:
        trial.scratch.write("cpu.max.burst", 0)

    trial.scratch.write("cpu.max", 60000)

    trial.expect_equal("burst", trial.scratch.number("cpu.max.burst"), 20000, "us")
