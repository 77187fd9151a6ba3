"""`diff`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from verifleet.api.project import Project
from verifleet.catalogue import lookup
from verifleet.changes import comparing, waiving
from verifleet.changes.diff import Diff
from verifleet.errors import UsageError
from verifleet.nightly import settings
from verifleet.policy.file import read_waivers


def diff(
    project: Project, runs: Sequence[int], subjects: tuple[str, str] | None, waivers: Path | None
) -> Diff:
    if len(runs) not in (0, 2) or (runs and subjects):
        raise UsageError("A diff has two sides", "Give two runs, or --subjects OLD NEW, or nothing.")
    config = project.config
    with project.open_store() as store:
        if subjects:
            found = comparing.between_subjects(store, *subjects)
        elif runs:
            found = comparing.between_runs(store, *runs)
        else:
            found = comparing.of_latest(store, [v.name for v in lookup.select(config)], config.hosts)
        hosts = {*config.hosts, *(change.host for change in found.changes)}
        subject = found.after if isinstance(found.after, str) else found.after.subject
        known = read_waivers(waivers, hosts, subject) if waivers else settings.waivers(config, hosts, subject)
        return waiving.waive(store, found, known, datetime.now(UTC))
