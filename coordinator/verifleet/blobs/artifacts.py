"""`--artifact [NAME=]PATH`: the files and folders of the build under test."""

import os
import re
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from verifleet.blobs import sources
from verifleet.blobs.folder import BlobStore
from verifleet.blobs.sources import Source
from verifleet.errors import UsageError
from verifleet_agent.contract.messages import Artifact


@dataclass(frozen=True)
class Given:
    artifact: Artifact
    source: Source


def read(arguments: Iterable[str], store: BlobStore | None = None) -> tuple[Given, ...]:
    """With `store`, files are stored as they are read."""
    found: dict[str, Given] = {}
    for argument in arguments:
        given = _read(*split(argument), store)
        name = given.artifact.name
        if found.setdefault(name, given).artifact.sha256 != given.artifact.sha256:
            raise UsageError(f"Two different artifacts are named {name!r}", "Give each as NAME=PATH.")
    return tuple(found.values())


def counterpart(artifact: Artifact, known: Sequence[Artifact]) -> Artifact | None:
    """The known one with the same bytes. A file may have been renamed, but a NAME cannot change its bytes."""
    namesakes = [each for each in known if artifact.named and each.name == artifact.name]
    return next((each for each in namesakes or known if each.sha256 == artifact.sha256), None)


def split(argument: str) -> tuple[str | None, Path]:
    if not argument:
        raise UsageError("--artifact is empty", "Name a file or a folder.")
    named = re.fullmatch(r"(\w[\w.+-]*)=(.+)", argument, re.S)
    if not named:
        return None, Path(os.path.expanduser(argument))
    path = Path(os.path.expanduser(named[2]))
    if not os.path.lexists(argument):
        return named[1], path
    if os.path.lexists(path):
        raise UsageError(
            f"--artifact {argument} could be a file of that name, or {path} with the name {named[1]}",
            f"Write ./{argument} or {named[1]}=./{path}.",
        )
    return None, Path(argument)


def _read(name: str | None, path: Path, store: BlobStore | None) -> Given:
    try:
        about = path.stat()
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read the artifact {path}: {why}", "Check the path.") from None
    mode = about.st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise UsageError(f"The artifact {path} is neither a file nor a folder", "Save it to a file first.")
    if stat.S_ISDIR(mode):
        source = sources.of_folder(path)
    else:
        source = store.add_file(path, about.st_size) if store else sources.of_file(path)
    file_name = os.fsencode(os.path.basename(os.path.abspath(path))).decode(errors="replace")
    file_mode = None if stat.S_ISDIR(mode) else stat.S_IMODE(mode)
    blob = source.blob
    return Given(
        Artifact(name or file_name, blob.sha256, blob.size, file_name, file_mode, bool(name)), source
    )
