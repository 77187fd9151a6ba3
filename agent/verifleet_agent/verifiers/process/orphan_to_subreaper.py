from verifleet_agent.kit import Trial, ancestors, loads, verifier

PR_SET_CHILD_SUBREAPER = 36


@verifier(
    claim="An orphan is adopted by its nearest ancestor that is a child subreaper",
    control="do not make that ancestor a subreaper",
    source="prctl(2), PR_SET_CHILD_SUBREAPER",
    scratch=False,
)
def verify(trial: Trial) -> None:
    ancestor = trial.spawn()
    ancestor.call(loads.libc, "prctl", PR_SET_CHILD_SUBREAPER, 0 if trial.control else 1, 0, 0, 0)

    orphan = ancestor.call(loads.fork_orphan)

    trial.expect_equal("adopted_by", ancestors(orphan)[0], trial.record("subreaper", ancestor.pid))
