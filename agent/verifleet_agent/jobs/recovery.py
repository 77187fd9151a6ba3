"""Clean-up after an agent that died. It touches what the journal names, and nothing else."""

from __future__ import annotations

import os
import re
import time
from contextlib import closing, suppress
from typing import Collection

from verifleet_agent.contract.messages import Ending, KernelReport, Outcome
from verifleet_agent.contract.records import replace
from verifleet_agent.jobs.journal import JobRecord, Journal, Ledger
from verifleet_agent.jobs.workspace import remove_folder
from verifleet_agent.scratch.lease import PREFIX
from verifleet_agent.system import cgroupfs, processes, undo
from verifleet_agent.system.kernel_log import KernelWatch

_DAY = 86400
_CONFIRMED_SECONDS = 2 * _DAY
_BUNDLE = r"agent-.*\.(bundle|zip)"  # the second is what earlier releases cached
_BUNDLE_SECONDS = 30 * _DAY


def recover(ledger: Ledger, in_use: Collection[str] = ()) -> None:
    """Gives a result to each attempt that may have started and has none. The caller holds the lock."""
    for attempt, entry in ledger.entries.items():
        if entry.result is not None:
            continue
        notes = _remove_remains(entry)
        if entry.started:
            why = "its agent died while it ran"
        elif entry.may_have_started:
            why = "the host rebooted, and it may have run"
        elif ledger.damaged:
            why = "the host's journal is damaged, and it may have run"
        else:
            continue
        outcome = Outcome(attempt, entry.probe, Ending.INTERRUPTED, detail=why, notes=notes)
        ledger.note_result(replace(outcome, kernel=_kernel_since(entry)))
    for folder in {*ledger.folders, *(path for entry in ledger.entries.values() for path in entry.paths)}:
        if folder not in in_use:
            remove_folder(folder)


def sweep(journal: Journal) -> list[str]:
    """Recovers the batches that dead agents left, and returns them. A live agent holds its batch's lock."""
    swept = []
    for batch in journal.unreleased():
        with suppress(OSError), closing(journal.open(batch)) as ledger:
            if ledger.try_lock():
                recover(ledger)
                ledger.release()
                swept.append(batch)
    return swept


def prune(journal: Journal) -> None:
    """Drops what nobody will ask for again. A result that was never confirmed stays, however old."""
    state_dir = os.path.dirname(journal.folder)
    bundles = [name for name in os.listdir(state_dir) if re.match(_BUNDLE, name)]
    for paths, seconds in (
        (journal.confirmed_files(), _CONFIRMED_SECONDS),
        ([os.path.join(state_dir, name) for name in bundles], _BUNDLE_SECONDS),
    ):
        for path in paths:
            with suppress(OSError):
                if time.time() - os.stat(path).st_mtime > seconds:
                    os.unlink(path)


def _kernel_since(entry: JobRecord) -> KernelReport | None:
    """An oops may be what killed the agent. Its place in the log went with it, but the taint still tells."""
    if entry.taint is None or entry.boot != processes.boot_id():
        return None
    with closing(KernelWatch()) as kernel:
        return KernelReport(entry.taint, kernel.read_taint(), None)


def _remove_remains(entry: JobRecord) -> list[str]:
    """Returns a note for each thing that would not go."""
    cgroups = [path for path in entry.cgroups if os.path.basename(path).startswith(PREFIX)]
    for cgroup in cgroups:
        cgroupfs.thaw(cgroup)
    if entry.process:  # first, while it can still lead to descendants that have left the cgroup
        processes.kill_tree(entry.process)
    stuck = [cgroup for cgroup in cgroups if not cgroupfs.destroy(cgroup)]
    return [
        *(f"could not remove the cgroup {cgroup}" for cgroup in stuck),
        *(undo.replay() if cgroups else ()),
    ]
