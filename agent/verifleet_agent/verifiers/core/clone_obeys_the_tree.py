from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="clone3() refuses a cgroup that passes on memory with EBUSY, an invalid domain with EOPNOTSUPP and "
    "another folder with EBADF",
    needs=["memory.hierarchy=v2"],
    control="aim at a leaf in place of the inner cgroup",
    source="clone(2), CLONE_INTO_CGROUP",
)
def verify(trial: Trial) -> None:
    inner, leaf, pool = trial.scratch.tree("inner", "inner/leaf", "pool", enable="memory")
    threaded, invalid = pool.tree("threaded", "invalid")
    threaded.write("cgroup.type", "threaded")
    parent = trial.spawn()

    for name, path, due in (
        ("inner", (leaf if trial.control else inner).path, "EBUSY"),
        ("invalid", invalid.path, "EOPNOTSUPP"),
        ("no_cgroup", "/proc", "EBADF"),
    ):
        trial.expect_equal(name, attempt(parent.call, loads.clone_into, path), due)
