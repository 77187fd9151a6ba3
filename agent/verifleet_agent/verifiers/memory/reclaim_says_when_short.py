from verifleet_agent.kit import PORTION, SLACK, Trial, attempt, charge_cache, verifier


@verifier(
    claim="memory.reclaim frees what it can and gives EAGAIN if that is less than was asked for, and EINVAL "
    "for what is no request",
    needs=["memory.hierarchy=v2", "has.memory.reclaim"],
    control="ask for less than there is",
    source="Documentation/admin-guide/cgroup-v2.rst, memory.reclaim",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.forbid_swap()
    charge_cache(trial, leaf, trial.load(PORTION))
    for text in ("lots", "1M thoroughly"):
        trial.expect_equal(f"request {text!r}", attempt(leaf.write, "memory.reclaim", text), "EINVAL")

    trial.expect_equal(
        "request",
        attempt(leaf.write, "memory.reclaim", PORTION // 4 if trial.control else 2 * PORTION),
        "EAGAIN",
    )
    trial.expect_range("left", leaf.usage, "bytes", most=SLACK)
