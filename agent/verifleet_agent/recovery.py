"""Clean-up after an agent that died. It touches what the journal names, and nothing else."""

from __future__ import annotations

from verifleet_agent import cgroupfs, launch, processes
from verifleet_agent.journal import Ledger
from verifleet_agent.messages import Ending, Outcome


def recover(ledger: Ledger) -> None:
    """Gives a result to each attempt that may have started and has none. The caller holds the lock."""
    for attempt, entry in ledger.entries.items():
        if entry.result is not None:
            continue
        for cgroup in entry.cgroups:
            cgroupfs.destroy(cgroup)
        if entry.process:
            processes.kill_tree(entry.process)
        for folder in entry.paths:
            launch.remove_folder(folder)
        if entry.may_have_started:
            why = "its agent died while it ran" if entry.started else "the host rebooted, and it may have run"
            ledger.note_result(Outcome(attempt, entry.probe, Ending.INTERRUPTED, detail=why))
