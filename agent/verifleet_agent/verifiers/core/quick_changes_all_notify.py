import time

from verifleet_agent.kit import Trial, verifier
from verifleet_agent.kit.notices import LATEST_NOTICE, Listener


@verifier(
    claim="poll() hears of a change to cgroup.events that follows another at once, when the kernel holds "
    "notices back",
    needs=["has.cgroup.events"],
    control="make no second change",
    source="cgroup: Limit event generation frequency",
)
def verify(trial: Trial) -> None:
    leaf, away = trial.scratch.tree("leaf", "away")
    worker = trial.spawn(away)

    for turn in range(1, 6):  # several, since a slow host may miss the 10 ms in which they are held back
        away.add(worker.pid)
        time.sleep(LATEST_NOTICE)
        leaf.add(worker.pid)
        listener = Listener(leaf, "cgroup.events")
        if not trial.control:
            away.add(worker.pid)
        trial.expect_notice(f"heard_{turn}", listener)
