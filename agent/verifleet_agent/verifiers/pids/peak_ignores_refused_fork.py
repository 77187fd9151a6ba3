from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="A fork that an ancestor's limit refuses does not raise pids.peak, since that task never was",
    needs=["has.pids.peak"],
    control="raise the limit",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.peak; pids_try_charge()",
)
def verify(trial: Trial) -> None:
    (leaf,) = trial.scratch.tree("leaf", enable="pids")
    worker = trial.spawn(leaf)
    trial.scratch.write("pids.max", 2 if trial.control else 1)

    answer = attempt(worker.call, loads.fork_sleeper)
    trial.require(answer == "EAGAIN" or trial.control, "the fork was not refused")

    trial.expect_equal("peak_after_refusal", leaf.number("pids.peak"), 1, "tasks")
