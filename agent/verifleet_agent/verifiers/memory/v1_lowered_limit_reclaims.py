from verifleet_agent.kit import PORTION, SLACK, Trial, answer_to, charge_anonymous, charge_cache, verifier


@verifier(
    claim="On v1, lowering the limit evicts page cache, and gives EBUSY where that is not enough; "
    "memory.force_empty evicts the rest",
    needs=["memory.hierarchy=v1", "sysctl.vm.panic_on_oom!=2"],
    control="hold no anonymous memory",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, User Interface, and force_empty",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.limit_memory(2 * trial.load(2 * PORTION))
    charge_cache(trial, leaf, PORTION).stop()
    if not trial.control:
        charge_anonymous(trial, leaf, PORTION)

    leaf.limit_resident(PORTION * 7 // 4)
    trial.expect_range("usage", leaf.usage, "bytes", most=PORTION * 7 // 4)
    leaf.write("memory.force_empty", 0)
    trial.expect_range("usage_when_emptied", leaf.usage, "bytes", most=PORTION + SLACK)
    trial.expect_equal("below_anonymous", answer_to(leaf, "memory.limit_in_bytes", PORTION // 2), "EBUSY")
