import os
import select

from verifleet_agent.kit import Trial, eventually, verifier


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

    with open(f"{parent.path}/cgroup.events", "rb", buffering=0) as events:
        poller = select.poll()
        poller.register(events, select.POLLPRI)
        events.read()
        while poller.poll(50):  # the notice of the arrival may come late
            os.pread(events.fileno(), 4096, 0)
        worker.stop()
        trial.expect_equal("woken", eventually(lambda: poller.poll(0), 2), True)
    trial.expect_equal("populated_after", parent.number("cgroup.events", "populated"), 0)
