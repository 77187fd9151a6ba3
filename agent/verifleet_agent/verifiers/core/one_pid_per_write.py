from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="cgroup.procs refuses two PIDs in one write with EINVAL, and moves neither",
    needs=["core.hierarchy=v2"],
    control="write each PID in a call of its own",
    source="Documentation/admin-guide/cgroup-v2.rst, Organizing Processes and Threads",
)
def verify(trial: Trial) -> None:
    home, target = trial.scratch.child("home"), trial.scratch.child("target")
    first, second = trial.spawn(home).pid, trial.spawn(home).pid

    for name, separator in (("space", " "), ("newline", "\n")):
        writes = [first, second] if trial.control else [f"{first}{separator}{second}"]
        answers = [attempt(target.write, "cgroup.procs", text) for text in writes]
        trial.expect_equal(f"write_with_{name}", answers[-1], "EINVAL")

    trial.expect_equal("moved", len(target.members()), 0, "processes")
