from verifleet_agent.kit import Trial, attempt, verifier


@verifier(
    claim="A cgroup cannot both hold processes and pass on memory: either order is refused with EBUSY",
    needs=["memory.hierarchy=v2"],
    control="keep the processes in child cgroups",
    source="Documentation/admin-guide/cgroup-v2.rst, No Internal Process Constraint",
)
def verify(trial: Trial) -> None:
    trial.scratch.enable("memory")
    occupied, passing = trial.scratch.child("occupied"), trial.scratch.child("passing").enable("memory")
    first, second = (cgroup.child("leaf") if trial.control else cgroup for cgroup in (occupied, passing))
    pid = trial.spawn(first).pid

    trial.expect_equal("enable_while_occupied", attempt(occupied.enable, "memory"), "EBUSY")
    trial.expect_equal("join_while_enabled", attempt(second.add, pid), "EBUSY")
