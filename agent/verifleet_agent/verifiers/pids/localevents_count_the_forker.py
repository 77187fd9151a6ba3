from verifleet_agent.kit import Trial, attempt, loads, verifier


@verifier(
    claim="Under pids_localevents, pids.events counts a refusal only where the fork was tried",
    needs=["pids.hierarchy=v2", "disposable", "root", "!container"],
    control="mount without the option",
    source="Documentation/admin-guide/cgroup-v2.rst, Mounting",
)
def verify(trial: Trial) -> None:
    trial.host.mount_option("pids_localevents", not trial.control)
    top, limited, leaf = trial.scratch.tree("top", "top/limited", "top/limited/leaf", enable="pids")
    worker = trial.spawn(leaf)
    limited.write("pids.max", 1)

    trial.require(attempt(worker.call, loads.fork_sleeper) == "EAGAIN", "the fork was not refused")

    for name, cgroup, due in (("top", top, 0), ("limited", limited, 0), ("leaf", leaf, 1)):
        trial.expect_equal(name, cgroup.number("pids.events", "max"), due)
