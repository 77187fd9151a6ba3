"""The coordinator's blobs: one file for each, named by its digest."""

import hashlib
import os
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from verifleet.blobs import sources
from verifleet.blobs.sources import Reader, Source
from verifleet.errors import StoreError
from verifleet_agent.contract.messages import KEEP_BLOB_SECONDS, Blob

VARIABLE = "VERIFLEET_BLOBS"


class BlobStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._whole: set[Blob] = set()

    def add(self, source: Source) -> None:
        """A copy that is already here is checked, so a new run mends a damaged one."""
        with self._explained(source.path):
            is_here = self.has(source.blob) and (source.blob in self._whole or self._is_whole(source.blob))
            if not is_here and self._write(source.read) != source.blob:
                raise sources.changed(source.path)
        self._whole.add(source.blob)

    def forget_checks(self) -> None:
        """So that `add` checks each copy again."""
        self._whole.clear()

    def add_file(self, path: Path, size: int) -> Source:
        """One that cannot be here yet, going by its size, is read only once."""
        with self._explained(path):
            may_be_here = any(about.st_size == size for about in self._stored().values())
            source = sources.of_file(path, sources.digest_of if may_be_here else self._write)
        self.add(source)
        return source

    def path(self, blob: Blob) -> Path:
        return self.folder / f"sha256-{blob.sha256}"

    def has(self, blob: Blob) -> bool:
        """Asking counts as a use."""
        with suppress(OSError):
            os.utime(self.path(blob))
        with suppress(OSError):
            return self.path(blob).stat().st_size == blob.size
        return False

    def read(self, blob: Blob, offset: int, length: int) -> bytes | None:
        """None if it is gone or cut short. The host checks the digest."""
        with suppress(OSError), open(self.path(blob), "rb", buffering=0) as file:
            data = os.pread(file.fileno(), length, offset)
            return data if len(data) == length else None
        return None

    def prune(self, owed: Callable[[], Collection[Blob]]) -> None:
        """Deletes those that have not been used for a week, unless an unfinished run has yet to send them."""
        since = time.time() - KEEP_BLOB_SECONDS
        if old := {path for path, about in self._stored().items() if about.st_mtime < since}:
            for path in old - set(map(self.path, owed())):
                with suppress(OSError):
                    path.unlink()

    def _stored(self) -> dict[Path, os.stat_result]:
        """With any drafts that a killed command left."""
        found = {}
        for path in self.folder.glob("sha256-*"):
            with suppress(OSError):
                found[path] = path.stat()
        return found

    def _is_whole(self, blob: Blob) -> bool:
        with self.path(blob).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == blob.sha256

    def _write(self, read: Reader) -> Blob:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft, digest = self.folder / f"sha256-draft-{secrets.token_hex(8)}", hashlib.sha256()
        try:
            with draft.open("xb") as file, ThreadPoolExecutor(1) as hasher:
                for data in _gathered(read()):
                    hashed = hasher.submit(digest.update, data)  # it takes as long as the write
                    file.write(data)
                    hashed.result()
                blob = Blob(digest.hexdigest(), file.tell())
            draft.replace(self.path(blob))
        finally:
            draft.unlink(missing_ok=True)
        self._whole.add(blob)
        return blob

    @contextmanager
    def _explained(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot store {path} in {self.folder}: {error.strerror}",
                f"Check its permissions and free space, or name another folder in {VARIABLE}.",
            ) from None


def _gathered(parts: Iterable[bytes]) -> Iterator[bytes]:
    """A folder comes in many small parts."""
    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += len(part)
        if size >= sources.STEP_BYTES:
            yield b"".join(waiting)
            waiting, size = [], 0
    yield b"".join(waiting)
