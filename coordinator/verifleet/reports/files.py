"""Writing a report to the file that the user named."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from verifleet.errors import UsageError
from verifleet_agent.contract.messages import Collected

_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/(dev|proc/self)/fd/\d+")


def check_distinct(outputs: list[Path | None], inputs: list[Path | str | None]) -> None:
    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise UsageError(f"Writing {path} would replace another file of this command", "Name a new one.")
        taken.add(os.path.realpath(path))


def save_collected(folder: Path, files: Iterable[Collected]) -> None:
    """A host chose their names, so none is let out of the folder."""
    for file in files:
        parts = [part for part in file.name.replace("\0", "").split("/") if part not in ("", ".")]
        write_report(
            folder.joinpath(*("__" if part == ".." else part for part in parts or ["_"])), file.content
        )


def write_report(path: Path, text: str | bytes | Iterable[str]) -> None:
    """All of it or none: a write that fails leaves the earlier file as it was."""
    data = [text] if isinstance(text, bytes) else encoded([text] if isinstance(text, str) else text)
    try:
        if _DESCRIPTOR.fullmatch(str(path)) or (path.exists() and not path.is_file()):
            with path.open("ab") as file:  # a stream, a pipe or a device must not be replaced
                file.writelines(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}", "Check the path, its permissions and free space."
        ) from None


def encoded(pieces: Iterable[str]) -> Iterable[bytes]:
    return (piece.encode(errors="backslashreplace") for piece in pieces)


def _replace(path: Path, data: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".verifleet-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
