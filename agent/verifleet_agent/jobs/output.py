"""What is kept of a process's output: all of it, or its start, its end and the results in between.

The agent judges nothing, so this keeps whatever any protocol could take for a result.
"""

from __future__ import annotations

import re

from verifleet_agent.contract.messages import MAX_CASES, MAX_OUTPUT_BYTES, MAX_RESULT_BYTES

_END_BYTES = MAX_OUTPUT_BYTES // 2
_HALF_A_LINE = 2048  # of a longer line, so much is kept at each end: a directive may be at either
_CONTEXT_BYTES = 2048  # on each side of a failure, where its reason is
_MAX_CONTEXT_BYTES = 4 << 20
# Plans, versions and the like count too.
_MAX_LINES = 2 * MAX_CASES

# Each alternative starts with a literal, which lets `re` pass over a log several times as fast.
_HINT = (
    rb"ok\b|1\.\.[0-9]|Bail out!|Summary:|T(?:AP version|PASS|FAIL|BROK|CONF|WARN|INFO)|verifleet\.failure"
    rb'|"Action": ?"(?:start|pass|fail|skip|build-fail)|\(cached\)|---\r?\n|\.\.\.\r?\n|\}(?<=\s\})\r?\n'
)
_RESULT = (
    rb"^(?:[\s#]|\x1b\[[0-9;]*m)*(?:ok\b|---$|\.\.\.$|\}$)|not ok\b|(?:(?<![a-z])|[0-9]m)ok [0-9]|[]:] +ok\b"
    rb"(?! *$)|1\.\.[0-9]|TAP version|Bail out!|Summary:|T(?:PASS|FAIL|BROK|CONF|WARN)|verifleet\.failure"
    rb"|TINFO\S* (?:LTP version|Overall timeout|timeout per run|Running: )"
    rb'|"Action": ?"(?:start|pass|fail|skip|build-fail)|\(cached\)'
)
_NEEDS_CONTEXT = rb'not ok|Bail out!|Summary:|"Action": ?"(?:fail|skip|build-fail)'
_NO_PASS = rb"(?i:# *(?:skip|todo|timeout|error))|T(?:FAIL|BROK|CONF|WARN)|verifleet\.failure"


class Capture:
    def __init__(self) -> None:
        self._start = b""
        self._sieve: _Sieve | None = None
        self._end = bytearray()
        self._seen = 0
        self.dropped = 0  # bytes; known after `result`

    @property
    def lost_results(self) -> bool:
        return bool(self._sieve and self._sieve.is_full)

    def add(self, chunk: bytes) -> None:
        self._seen += len(chunk)
        self._end += chunk
        if len(self._end) > MAX_OUTPUT_BYTES:
            self._sift()

    def result(self) -> bytes:
        if not self._sieve:
            return bytes(self._end)
        self._sift()
        before, after = self._sieve.around_first_gap()
        self.dropped = self._seen - sum(map(len, (self._start, before, after, self._end)))
        gap = b"[%d bytes dropped from here on]\n" % self.dropped if self.dropped else b""
        return b"".join((self._start, before, gap, after, self._end))

    def _sift(self) -> None:
        if not self._sieve:
            self._start, self._sieve = self._take_lines(_END_BYTES), _Sieve()
        self._sieve.add(self._take_lines(len(self._end) - _END_BYTES))
        del self._end[_HALF_A_LINE:-_END_BYTES]  # the middle of one long line, if anything

    def _take_lines(self, most: int) -> bytes:
        lines = bytes(self._end[: _line_start(self._end, max(most, 0))])
        del self._end[: len(lines)]
        return lines


class _Sieve:
    """Takes whole lines. Passes have a limit of their own, so they cannot crowd out a failure."""

    def __init__(self) -> None:
        self.is_full = False
        self._kept = bytearray()
        self._first_gap: int | None = None
        self._passes, self._others = _Room(MAX_RESULT_BYTES), _Room(MAX_RESULT_BYTES // 2)
        self._context = _Room(_MAX_CONTEXT_BYTES)
        self._owed = _CONTEXT_BYTES  # the line before may have been a failure
        self._before = b""  # the last lines that were passed over
        self._hint, self._result = re.compile(_HINT), re.compile(_RESULT)
        self._needs_context, self._no_pass = re.compile(_NEEDS_CONTEXT), re.compile(_NO_PASS)
        self._line_end = re.compile(rb"\r?\n|\r")

    def add(self, text: bytes) -> None:
        done = position = 0
        while hint := self._hint.search(text, position):
            start = _line_start(text, hint.start(), position)
            ending = self._line_end.search(text, hint.start())
            position = ending.end() if ending else len(text)
            line = text[start:position]
            if self._result.search(line.rstrip()):
                self._pass_over(text[done:start])
                self._keep(line)
                done = position
        self._pass_over(text[done:])

    def around_first_gap(self) -> tuple[bytearray, bytearray]:
        gap = len(self._kept) if self._first_gap is None else self._first_gap
        return self._kept[:gap], self._kept[gap:] + self._before  # the line after may be a failure

    def _keep(self, line: bytes) -> None:
        needs_context = bool(self._needs_context.search(line))
        room = self._others if needs_context or self._no_pass.search(line) else self._passes
        if len(line) > 2 * _HALF_A_LINE:
            line = line[:_HALF_A_LINE] + line[-_HALF_A_LINE:]
        if not room.takes(line):
            self.is_full, self._owed, self._before = True, 0, b""
            return
        if needs_context and self._context.takes(self._before):
            self._kept += self._before
        self._kept += line
        # The marks of a YAML block stand within a failure's explanation.
        self._owed = _CONTEXT_BYTES if needs_context else self._owed * (line.strip() == b"---")
        self._before = b""

    def _pass_over(self, text: bytes) -> None:
        if self._owed and text:
            owed = text[: _line_start(text, self._owed)]
            self._kept += owed if self._context.takes(owed) else b""
            text = text[len(owed) :]
            self._owed = 0 if text else self._owed - len(owed)
        if text:
            self._first_gap = len(self._kept) if self._first_gap is None else self._first_gap
            last = self._before + text[-_CONTEXT_BYTES - 1 :]
            self._before = last[-_CONTEXT_BYTES:].partition(b"\n")[2] if last[_CONTEXT_BYTES:] else last


class _Room:
    def __init__(self, size: int) -> None:
        self._size, self._lines = size, _MAX_LINES

    def takes(self, text: bytes) -> bool:
        if len(text) > self._size or not self._lines:
            return False
        self._size, self._lines = self._size - len(text), self._lines - 1
        return True


def _line_start(text: bytes | bytearray, position: int, earliest: int = 0) -> int:
    """A carriage return ends a line too."""
    after_newline = max(text.rfind(b"\n", earliest, position) + 1, earliest)
    return max(text.rfind(b"\r", after_newline, position) + 1, after_newline)
