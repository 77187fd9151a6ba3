from verifleet_agent.kit import Trial, loads, verifier


@verifier(
    claim="clone3() with CLONE_INTO_CGROUP starts the child in the target cgroup, and leaves the parent "
    "where it was",
    needs=["core.hierarchy=v2"],
    control="leave the flag out",
    source="clone(2), CLONE_INTO_CGROUP",
)
def verify(trial: Trial) -> None:
    parent, target = trial.spawn(trial.scratch.child("home")), trial.scratch.child("target")

    flags = 0 if trial.control else loads.CLONE_INTO_CGROUP
    child = parent.call(loads.clone_into, target.path, loads.sleep_forever, flags)

    trial.expect_equal("child", trial.scratch.locate(child), "target")
    trial.expect_equal("parent", trial.scratch.locate(parent.pid), "home")
