from verifleet_agent.kit import Trial, answer_to, expect_setting, verifier


@verifier(
    claim="cpu.idle takes 0 and 1; while it is set cpu.weight refuses writes, and clearing it brings back "
    "the default weight",
    needs=["cpu.hierarchy=v2", "has.cpu.idle"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.idle",
)
def verify(trial: Trial) -> None:
    leaf = expect_setting(trial, "cpu.idle", 0, {2: "EINVAL", -1: "EINVAL", 1: 1})

    trial.expect_equal("weight_while_idle", answer_to(leaf, "cpu.weight", 50), "EINVAL")
    trial.expect_equal("cleared", answer_to(leaf, "cpu.idle", 0), "0")
    trial.expect_equal("weight_afterwards", leaf.number("cpu.weight"), 100)
