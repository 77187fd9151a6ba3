"""Writing a report to the file that the user named."""

import os
import secrets
import shutil
from pathlib import Path

from verifleet.errors import UsageError


def check_distinct(outputs: list[Path | None], inputs: list[Path | str | None]) -> None:
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise UsageError(f"Writing {path} would replace another file of this command", "Name a new one.")
        taken.add(os.path.realpath(path))


def write_report(path: Path, text: str) -> None:
    """All of it or none: a write that fails leaves the earlier file as it was."""
    data = text.encode(errors="backslashreplace")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}", "Check the path, its permissions and free space."
        ) from None


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".verifleet-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
