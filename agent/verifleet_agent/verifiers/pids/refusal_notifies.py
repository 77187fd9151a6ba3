from verifleet_agent.kit import Trial, attempt, listen, loads, verifier


@verifier(
    claim="poll() on pids.events hears of each fork that the limit refuses",
    needs=["pids.hierarchy=v2", "cgroup.options!=pids_localevents"],
    control="raise the limit",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.events",
)
def verify(trial: Trial) -> None:
    worker = trial.spawn(trial.scratch)
    trial.scratch.write("pids.max", 10 if trial.control else 1)

    for name in ("first", "second"):
        (events,) = listen("pids.events", trial.scratch)
        attempt(worker.call, loads.fork_sleeper)
        trial.expect_notice(name, events)
