import time

from verifleet_agent.kit import Trial, eventually, verifier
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
    listener: Listener

    def is_held_back() -> bool:
        """A slow host may miss the 10 ms in which that is done, and then the notice comes at once."""
        nonlocal listener
        away.add(worker.pid)
        time.sleep(LATEST_NOTICE)
        leaf.add(worker.pid)
        listener = Listener(leaf, "cgroup.events")
        if not trial.control:
            away.add(worker.pid)
        if listener.heard():
            listener.close()
            return False
        return True

    trial.require(eventually(is_held_back), "no second change came soon enough after the first")
    trial.expect_notice("heard", listener)
