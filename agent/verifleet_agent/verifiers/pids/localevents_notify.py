from verifleet_agent.kit import Trial, attempt, listen, loads, verifier


@verifier(
    claim="Under pids_localevents, poll() on pids.events still hears of a refused fork",
    needs=["pids.hierarchy=v2", "disposable", "root", "!container"],
    control="raise the limit",
    source='Linux commit "cgroup/pids: Restore pids.events notifications in local mode"',
)
def verify(trial: Trial) -> None:
    trial.host.mount_option("pids_localevents")
    worker = trial.spawn(trial.scratch)
    trial.scratch.write("pids.max", 10 if trial.control else 1)
    (events,) = listen("pids.events", trial.scratch)

    attempt(worker.call, loads.fork_sleeper)

    trial.expect_notice("woken", events)
