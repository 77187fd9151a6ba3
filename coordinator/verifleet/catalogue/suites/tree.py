"""What the kinds of tree have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from verifleet import inputs
from verifleet.results.text import decode

_MAX_BYTES = 64 << 20


@dataclass(frozen=True)
class Test:
    claim: str
    protocol: str
    script: str  # for `sh -c`. $1 is the tree, and the arguments follow
    arguments: Sequence[str]
    timeout: float
    needs: Sequence[str] = ()


Tests = dict[str, Callable[[], Test]]


def text_of(path: Path) -> str:
    return decode(inputs.read_bytes(path, _MAX_BYTES), "replace")


def entries(path: Path) -> list[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    lines = enumerate(map(str.strip, text_of(path).splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]
