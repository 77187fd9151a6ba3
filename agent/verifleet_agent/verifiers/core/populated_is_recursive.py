from verifleet_agent.kit import Trial, listen, verifier


@verifier(
    claim="The populated flag of cgroup.events follows descendants, and poll() hears when it clears",
    needs=["has.cgroup.events"],
    control="leave a second process in another descendant",
    source="Documentation/admin-guide/cgroup-v2.rst, [Un]populated Notification",
)
def verify(trial: Trial) -> None:
    parent = trial.scratch.child("parent")
    trial.expect_equal("populated_before", parent.number("cgroup.events", "populated"), 0)
    worker = trial.spawn(parent.child("child"))
    if trial.control:
        trial.spawn(parent.child("other"))
    trial.expect_equal("populated_during", parent.number("cgroup.events", "populated"), 1)

    (events,) = listen("cgroup.events", parent)
    worker.stop()
    trial.expect_notice("woken", events)
    trial.expect_equal("populated_after", parent.number("cgroup.events", "populated"), 0)
