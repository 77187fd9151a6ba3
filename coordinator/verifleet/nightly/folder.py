"""A night's reports, in a folder of their own."""

import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from verifleet.errors import VerifleetError, unforeseen
from verifleet.nightly.findings import Findings
from verifleet.nightly.report import findings_markdown
from verifleet.nightly.settings import Settings
from verifleet.reports import exports
from verifleet.reports.changes import diff_document
from verifleet.reports.files import write_report
from verifleet.reports.streaming import json_pieces
from verifleet.store import Store
from verifleet.web.export import html_pieces
from verifleet.web.views import RunViews

_A_NIGHT = re.compile(r"(\d{4}-\d\d-\d\d)-run-\d+")


@dataclass(frozen=True)
class Reports:
    folder: Path
    problems: tuple[str, ...]  # what could not be written or removed


def write_reports(store: Store, findings: Findings, settings: Settings) -> Reports:
    """Old nights go first, to make room. `latest` moves once every report has been tried."""
    run, parent = findings.matrix.run, settings.reports
    folder = parent / f"{run.started_at:%Y-%m-%d}-run-{run.id}"
    sheet = exports.Sheet(findings.matrix, findings.waived)
    writers: dict[str, Callable[[], Iterable[str]]] = {
        "diff.md": lambda: findings_markdown(findings),
        "diff.json": lambda: json_pieces(diff_document(findings.diff, iter)),
    }
    if "html" in settings.exports:
        writers["matrix.html"] = lambda: html_pieces(
            RunViews(store, findings.matrix, findings.waived, settings.hosts, findings.diff)
        )
    for name, suffix in exports.SUFFIXES.items():
        if name in settings.exports:
            writers[f"matrix{suffix}"] = partial(exports.pieces, name, sheet)

    old = _nights_before(parent, run.started_at - settings.keep_reports) if settings.keep_reports else []
    chores: dict[str, Callable[[], object]] = {
        f"remove {night}": partial(shutil.rmtree, night) for night in old
    }
    chores |= {f"write {name}": partial(_write, folder / name, pieces) for name, pieces in writers.items()}
    chores[f"make the link {parent / 'latest'}"] = partial(_point_at, folder)
    return Reports(folder, tuple(filter(None, (_problem_of(*chore) for chore in chores.items()))))


def _nights_before(parent: Path, oldest: datetime) -> list[Path]:
    """Only folders that a nightly made."""
    return [
        path
        for path in sorted(parent.iterdir())
        if (named := _A_NIGHT.fullmatch(path.name)) and named[1] < oldest.date().isoformat()
        if path.is_dir() and not path.is_symlink()
    ]


def _write(path: Path, pieces: Callable[[], Iterable[str]]) -> None:
    write_report(path, pieces())


def _point_at(folder: Path) -> None:
    draft = folder.with_name(".latest")
    draft.unlink(missing_ok=True)
    draft.symlink_to(folder.name)
    draft.replace(folder.with_name("latest"))


def _problem_of(what: str, chore: Callable[[], object]) -> str | None:
    """One that fails, for whatever reason, must not cost the others."""
    try:
        chore()
    except VerifleetError as error:
        return error.cause
    except OSError as error:
        return f"Cannot {what}: {error.strerror}"
    except Exception as error:
        return f"Cannot {what}: {unforeseen(error).cause}"
    return None
