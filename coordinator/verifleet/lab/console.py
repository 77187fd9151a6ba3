"""What a guest prints on its serial console."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FILE, QEMU_LOG = "console.log", "qemu.log"
_MAX_BYTES = 16 << 20
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_AFTER_THE_TIME = re.compile(r"(?m)^(?:.*?\[ *[0-9]+\.[0-9]+\](?:\[ *[CT][0-9]+\])? )?(.{1,400})")


@dataclass(frozen=True)
class Console:
    folder: Path

    @property
    def size(self) -> int:
        return (self.folder / FILE).stat().st_size

    def tail(self, lines: int = 40) -> str:
        """Its end, without control characters, then whatever QEMU complained of."""
        text = ""
        for name in (FILE, QEMU_LOG):
            with contextlib.suppress(FileNotFoundError), (self.folder / name).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 65536))
                text += file.read().decode(errors="replace") + "\n"
        kept = [line[:400] for line in _ESCAPES.sub("", text).split("\n") if line.strip()]
        return "\n".join(kept[-lines:])

    def since(self, size: int) -> list[str]:
        """The lines that were printed after it had that size, or the last of them if they are many."""
        with (self.folder / FILE).open("rb") as file:
            file.seek(max(size, self.size - _MAX_BYTES))
            return _without_times(file.read(_MAX_BYTES))

    def whole_lines(self, start: int) -> Iterator[tuple[str, int]]:
        """Each line from the offset `start` on, with the offset after it. A half-printed one is left."""
        with (self.folder / FILE).open("rb") as file:
            file.seek(start)
            while (printed := file.readline(_MAX_BYTES)).endswith(b"\n") or len(printed) == _MAX_BYTES:
                yield "".join(_without_times(printed)), file.tell()

    def panic(self) -> str | None:
        """The kernel's own words, if it has panicked."""
        found = re.search(r"Kernel panic - .*", self.tail(400))
        return found[0] if found else None


def _without_times(printed: bytes) -> list[str]:
    return _AFTER_THE_TIME.findall(_ESCAPES.sub("", printed.decode(errors="replace")))
