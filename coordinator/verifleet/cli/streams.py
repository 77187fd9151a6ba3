"""Standard output and error, when they are full, closed, or a pipe that nobody reads."""

import io
import os
import sys
from typing import Any

from verifleet.errors import VerifleetError
from verifleet.results.text import plain


class _Stream(io.FileIO):
    """It raises no OSError, because Click and Rich answer a broken pipe by exiting 1."""

    broken = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.broken else super().write(data)
        except OSError as error:
            self.broken = True
            if self.fileno() == 2:  # there is nowhere left to say so, and the run can go on
                return len(data)
            raise VerifleetError(
                f"Cannot write to standard output: {error.strerror}",
                "Whatever was measured is stored, and `verifleet matrix` shows it.",
            ) from None


def guard() -> None:
    # A closed descriptor would be given to the next file that is opened, which may be the database.
    while (spare := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    for fd, name in ((1, "stdout"), (2, "stderr")):
        encoding = getattr(getattr(sys, name), "encoding", None)
        buffer = io.BufferedWriter(_Stream(fd, "w", closefd=False))
        by_line = fd == 2 or os.isatty(fd)
        setattr(sys, name, io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=by_line))


def say(message: str) -> None:
    """One line on standard error."""
    print("verifleet: " + plain(message.replace("\n", " ")), file=sys.stderr)
