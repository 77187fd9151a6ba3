from verifleet_agent.kit import PAGE, PORTION, Trial, answer_to, verifier


@verifier(
    claim="On v1, memory.memsw.limit_in_bytes cannot be below memory.limit_in_bytes: either write gives "
    "EINVAL",
    needs=["memory.hierarchy=v1", "has.memory.memsw.limit_in_bytes", "sysctl.vm.panic_on_oom!=2"],
    control="set a lower memory limit",
    source="Documentation/admin-guide/cgroup-v1/memory.rst, Swap Extension",
)
def verify(trial: Trial) -> None:
    leaf = trial.scratch.limit_resident(PORTION // 2 if trial.control else PORTION)

    trial.expect_equal("below", answer_to(leaf, "memory.memsw.limit_in_bytes", PORTION - PAGE), "EINVAL")
    trial.expect_equal("equal", answer_to(leaf, "memory.memsw.limit_in_bytes", PORTION), str(PORTION))
    trial.expect_equal("memory_above", answer_to(leaf, "memory.limit_in_bytes", PORTION + PAGE), "EINVAL")
