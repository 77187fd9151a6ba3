"""What the verifiers of the OOM killer share."""

from verifleet_agent.kit import PORTION, Cgroup, Trial, loads


def run_out(trial: Trial, limited: Cgroup, home: Cgroup) -> None:
    """Has a new process in `home` outgrow a limit on `limited`, and be the killer's first choice."""
    limited.limit_memory(limited.usage + trial.load(PORTION) // 2)
    hog = trial.spawn(home)
    Cgroup(f"/proc/{hog.pid}").write("oom_score_adj", 1000)
    trial.require(hog.fate(loads.touch_small_pages, PORTION) == "killed", "the load caused no OOM kill")
