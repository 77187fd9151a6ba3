"""A suite's lines, without what a terminal or the kernel's log has added to them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from verifleet.results.text import decode

# Control sequences, window titles and links, a choice of character set, and the shift that ends `tput sgr0`.
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-~])|\x0f"
)
_UPTIME = r"\[ {0,8}[0-9]{1,10}\.[0-9]{1,9}\](?:\[ {0,8}[CT][0-9]{1,10}\])? "
_PRINTK = re.compile(r"\[ {0,8}[0-9]{1,10}\.[0-9]{6}\]")
_CLOCK = "[0-9]{2}:[0-9]{2}"
_DATE = rf"[\w ]{{5,12}} {_CLOCK}(?::[0-9]{{2}} [0-9]{{4}})?"
_SECONDS = r" {0,8}[-+]?[0-9]{1,10}\.[0-9]{1,9}"
_STAMP = re.compile(
    r"^(?:<[0-9]{1,3}>|[a-z]{1,8} {0,4}:[a-z]{1,6} {0,4}: )?(?:"
    + "|".join(
        [
            _UPTIME,
            rf"\[(?:{_SECONDS}|{_DATE}|(?=<))(?: ?<{_SECONDS}>)?\] ",
            rf"[0-9-]{{10}}T{_CLOCK}[0-9:,.+-]{{3,20}} (?:\S{{1,253}} kernel: )?",
            rf"\w{{3}} [ 0-9][0-9] {_CLOCK}[0-9:.]{{3,10}} \S{{1,253}} kernel: ",
        ]
    )
    + ")"
)


def lines_of(output: bytes) -> list[str]:
    """A carriage return ends a line too: a progress meter leaves one before the next result."""
    return [line.rstrip() for line in re.split(r"\r*\n|\r", _ESCAPE.sub("", decode(output, "replace")))]


def without_stamps(lines: Iterable[str]) -> list[str]:
    """In each format of dmesg, and in journalctl's."""
    return [_STAMP.sub("", line) for line in lines]


def mended(lines: Iterable[str], belong_together: Callable[[str, str], bool]) -> Iterator[str]:
    """On a serial console a kernel message may cut into a line, whose rest follows the kernel's lines."""
    held = head = ""
    for line in lines:
        if held and _PRINTK.match(line):
            continue
        if held and belong_together(head, line):
            line = head + line
        elif held:
            yield held
        cut = None if _STAMP.match(line) else _PRINTK.search(line)
        held, head = (line, line[: cut.start()]) if cut else ("", "")
        if not cut:
            yield line
    if held:
        yield held
