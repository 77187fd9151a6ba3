from verifleet_agent.kit import Trial, answer_to, verifier


@verifier(
    claim="cpu.max.burst goes from 0 up to the quota, and the quota cannot go below it",
    needs=["cpu.hierarchy=v2", "has.cpu.max", "has.cpu.max.burst"],
    control="write to a sibling",
    source="Documentation/admin-guide/cgroup-v2.rst, cpu.max.burst",
)
def verify(trial: Trial) -> None:
    shown, sibling = trial.scratch.tree("shown", "sibling", enable="cpu")
    written = sibling if trial.control else shown
    trial.expect_equal("at_first", shown.number("cpu.max.burst"), 0, "us")
    written.write("cpu.max", 20000)

    for value, due in ((5000, "5000"), (20001, "EINVAL"), (20000, "20000")):
        trial.expect_equal(f"after {value}", answer_to(written, "cpu.max.burst", value, shown), due)
    trial.expect_equal("quota_below_burst", answer_to(written, "cpu.max", 19999, shown), "EINVAL")
