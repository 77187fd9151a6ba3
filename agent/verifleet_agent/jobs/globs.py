"""The paths that a job's glob names."""

from __future__ import annotations

import glob
import os
from contextlib import suppress
from typing import Iterator


def matching(pattern: str) -> Iterator[str]:
    """`**` follows links, but enters each folder once. The library's goes round a loop of links for hours."""
    parts = pattern.split("/")
    if "**" not in parts:
        yield from glob.iglob(pattern)
        return
    at = parts.index("**")
    above = "".join(f"{part}/" for part in parts[:at])
    below = "/".join(parts[at + 1 :] or ["*"])
    for top in glob.iglob(above) if above else [""]:
        for folder in _folders(top):
            yield from matching(glob.escape(folder) + below)


def _folders(top: str) -> Iterator[str]:
    """Each ends in a slash. One that is not behind a link gets its own name, since links come last."""
    seen = set()
    plain = [top]
    linked: list[str] = []
    while plain or linked:
        folder = (plain or linked).pop()
        with suppress(OSError):
            info = os.stat(folder or ".")
            if (info.st_dev, info.st_ino) in seen:
                continue
            seen.add((info.st_dev, info.st_ino))
            yield folder
            for inside in glob.iglob(f"{glob.escape(folder)}*/"):
                (linked if os.path.islink(inside[:-1]) else plain).append(inside)
