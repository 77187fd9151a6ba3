"""Finding a program on the host. `shutil.which` would cost more to import than the whole probe takes."""

from __future__ import annotations

import os


def find_program(name: str, search_path: str | None = None) -> str | None:
    if search_path is None:
        search_path = os.environ.get("PATH", os.defpath)
    candidates = (
        [name] if "/" in name else [f"{folder}/{name}" for folder in search_path.split(":") if folder]
    )
    return next((path for path in candidates if os.access(path, os.X_OK) and os.path.isfile(path)), None)
