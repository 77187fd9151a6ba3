"""The files that a verifier asks to have kept with its attempt."""

from __future__ import annotations

import os
from functools import partial
from itertools import islice
from typing import Callable, Sequence

from verifleet_agent.contract.messages import Collected, Report

MAX_FILES = 100
MAX_FILE_BYTES = 1 << 20
MAX_TOTAL_BYTES = 3 << 20


def collect(patterns: Sequence[str]) -> tuple[list[Collected], list[str]]:
    """From the working directory. A large file keeps its end. Returns notes on what was left out too."""
    from verifleet_agent.jobs.globs import matching  # here, because most jobs collect nothing

    names: dict[str, None] = {}
    notes = []
    for pattern in patterns:
        found = sorted(islice(filter(os.path.isfile, matching(pattern)), MAX_FILES + 1))
        names.update(dict.fromkeys(found))
        if os.path.isdir(pattern):
            inside = os.path.join(pattern, "**")
            notes.append(f"{pattern} is a folder, and was not collected; {inside} names its files")
        elif not found:
            notes.append(f"nothing to collect matched {pattern}")
    if len(names) > MAX_FILES:
        notes.append(f"only {MAX_FILES} files were collected, which is the limit")
    files, room = [], MAX_TOTAL_BYTES
    for name in islice(names, MAX_FILES):
        shown = os.fsencode(name).decode(errors="replace")
        try:
            files.append(_end_of(name, shown, min(MAX_FILE_BYTES, room)))
            room -= len(files[-1].content)
        except OSError as error:
            notes.append(f"could not collect {shown}: {error.strerror}")
    return files, notes


def expect_report(pattern: str | None) -> Callable[[], Report | None]:
    """Called before the job. What it returns reads the report afterwards."""
    if not pattern:
        return lambda: None
    from verifleet_agent.jobs import junit

    return partial(junit.written_since, pattern, junit.stamps(pattern))


def _end_of(path: str, name: str, most: int) -> Collected:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a file of /proc
        if size > most:
            file.seek(size - most)
        content = file.read(most) or b""
    return Collected(name, size if size > most else len(content), content)
