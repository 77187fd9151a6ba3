from verifleet_agent.kit import Trial, attempt, listen, loads, verifier


@verifier(
    claim="A refused fork is a local event of the cgroup whose limit was hit, and counts and notifies in "
    "pids.events from there up",
    needs=["has.pids.events.local", "cgroup.options!=pids_localevents"],
    control="put the limit on the leaf",
    source="Documentation/admin-guide/cgroup-v2.rst, pids.events and pids.events.local",
)
def verify(trial: Trial) -> None:
    top, limited, leaf = tree = trial.scratch.tree("top", "top/limited", "top/limited/leaf", enable="pids")
    worker = trial.spawn(leaf)
    (leaf if trial.control else limited).write("pids.max", 1)
    (above,), (local, local_above) = listen("pids.events", top), listen("pids.events.local", limited, top)

    trial.require(attempt(worker.call, loads.fork_sleeper) == "EAGAIN", "the fork was not refused")

    for name, due in (("pids.events", "1 1 0"), ("pids.events.local", "0 1 0")):
        trial.expect_equal(
            f"{name} from the top down", " ".join(str(each.number(name, "max")) for each in tree), due
        )
    trial.expect_notice("ancestor_hears", above)
    trial.expect_notice("limit_hears_locally", local)
    trial.expect_notice("ancestor_hears_locally", local_above, False)
