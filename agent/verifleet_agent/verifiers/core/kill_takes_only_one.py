from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="cgroup.kill refuses every value but 1, and then kills nobody",
    needs=["has.cgroup.kill"],
    control="write 1 as well",
    source="Documentation/admin-guide/cgroup-v2.rst, cgroup.kill",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)

    for value, due in ((0, "ERANGE"), (2, "ERANGE"), (-1, "ERANGE"), ("yes", "EINVAL")):
        trial.expect_equal(f"write {value}", attempt(trial.scratch.write, "cgroup.kill", value), due)
    if trial.control:
        trial.scratch.write("cgroup.kill", 1)

    trial.expect_equal("worker", worker.fate(), "survived")
