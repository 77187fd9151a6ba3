"""A night's reports, in a folder of their own."""

import json
from pathlib import Path

from verifleet.errors import UsageError
from verifleet.nightly.findings import Findings
from verifleet.nightly.report import findings_markdown
from verifleet.reports import exports
from verifleet.reports.changes import diff_document
from verifleet.reports.files import write_report
from verifleet.store import Store
from verifleet.web.export import export_html


def write_reports(store: Store, findings: Findings, parent: Path) -> Path:
    """`latest` moves to the new folder once that is complete."""
    run = findings.matrix.run
    folder = parent / f"{run.started_at:%Y-%m-%d}-run-{run.id}"
    sheet = exports.Sheet(findings.matrix, findings.waived)
    for name, suffix in exports.SUFFIXES.items():
        write_report(folder / f"matrix{suffix}", exports.render(name, sheet))
    write_report(folder / "matrix.html", export_html(store, run.id, findings.waived))
    write_report(folder / "diff.json", json.dumps(diff_document(findings.diff), indent=2) + "\n")
    write_report(folder / "diff.md", findings_markdown(findings))
    draft = parent / ".latest"
    try:
        draft.unlink(missing_ok=True)
        draft.symlink_to(folder.name)
        draft.replace(parent / "latest")
    except OSError as error:
        raise UsageError(
            f"Cannot make the link {parent / 'latest'}: {error.strerror}", f"The reports are in {folder}."
        ) from None
    return folder
