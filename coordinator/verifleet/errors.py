"""Our own faults and the user's mistakes. A verdict is a value, never one of these."""

import difflib
from collections.abc import Iterable


class VerifleetError(Exception):
    """Reaches the user as one line: the cause, then the next step."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}. {next_step}" if next_step else cause)
        self.cause = cause
        self.next_step = next_step


class UsageError(VerifleetError):
    """The command line, or a file that it names, is wrong."""


class StoreError(VerifleetError):
    """The database cannot be opened, read or written."""


class StoreOutage(StoreError):
    """The database is away, locked or full, which may pass."""


class Unreachable(VerifleetError):
    """A host cannot be reached, or has stopped answering."""


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C, after the hosts were told to cancel. The run is stored as far as it got."""

    def __init__(self, run: int) -> None:
        self.run = run


def unforeseen(error: BaseException) -> VerifleetError:
    """Whatever no check expected, in the form of our own errors."""
    name = type(error).__name__
    return VerifleetError(
        f"Verifleet itself could not go on ({name}: {str(error)[:300]})".replace(": )", ")"),
        "Check this machine's memory, disk and `ulimit -a`. VERIFLEET_TRACEBACK=1 shows where it was.",
    )


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """The next step after an unknown name: the nearest known one, else `otherwise`, else all of them."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(word.lower() if word.lower() in choices else word, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return otherwise or f"Choose from {', '.join(choices)}."
