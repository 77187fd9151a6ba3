from verifleet_agent.kit import PAGE, Trial, verifier


@verifier(
    claim="memory.max is rounded down to a whole page",
    needs=["memory.hierarchy=v2"],
    control="write one byte more, which completes the page",
    source="page_counter_memparse() in mm/page_counter.c",
)
def verify(trial: Trial) -> None:
    written = trial.record("written", 1001 * PAGE - (0 if trial.control else 1), "bytes")
    trial.scratch.write("memory.max", written)

    trial.expect_equal("limit", trial.scratch.number("memory.max"), 1000 * PAGE, "bytes")
