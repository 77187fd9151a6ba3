"""Reads JUnit's XML as a stream, since the captured output in it can be any size."""

from __future__ import annotations

import os
import pyexpat  # a minimal Python has no xml package
from collections import Counter
from contextlib import suppress
from typing import Dict, Iterable, Tuple

from verifleet_agent.contract.messages import MAX_CASES, MAX_RESULT_BYTES, Report
from verifleet_agent.jobs.globs import matching

_MAX_TEXT = 2000
# Worst first. Maven reports a case that passed when it was run again with a flakyFailure.
_ENDINGS = {
    "failure": "failure",
    "flakyFailure": "failure",
    "error": "error",
    "flakyError": "error",
    "skipped": "skipped",
}
_COUNTS = {"failure": "failures", "error": "errors"}

Stamps = Dict[str, Tuple[int, ...]]


class Unreadable(ValueError):
    pass


def stamps(pattern: str) -> Stamps:
    """The files that are there now, each with what tells it from a later one of its name."""
    found: Stamps = {}
    for name in sorted(matching(pattern)) or [pattern]:
        with suppress(OSError):
            info = os.stat(name)
            found[name] = info.st_dev, info.st_ino, info.st_mtime_ns, info.st_ctime_ns
    return found


def written_since(pattern: str, before: Stamps) -> Report:
    """A report that came with the folder, or from an earlier run, measured nothing here."""
    by_stamp = {stamp: name for name, stamp in stamps(pattern).items()}  # links may lead to one file
    old = set(before.values())
    names = [name for stamp, name in by_stamp.items() if stamp not in old]
    reader = Reader()
    problem = "" if names else f"it wrote no {'new ' * bool(before)}report {pattern}"
    for name in names:
        try:
            with open(os.open(name, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                reader.read(iter(lambda: file.read(1 << 16) or b"", b""))
        except (OSError, Unreadable) as error:
            problem = f"its report {name} cannot be read: {error}"
    return Report(reader.cases, problem or reader.problem)


class Reader:
    def __init__(self) -> None:
        self.cases: list[tuple[str, str, str]] = []
        self.problem = ""
        self._tags: list[str] = []
        self._suites: list[tuple[dict[str, str], Counter[str]]] = []  # those that are open
        self._said: list[list[str]] = []  # of the open case: each tag with its message
        self._case: dict[str, str] = {}
        self._wants_text = False
        self._taken: Counter[tuple[bool, str]] = Counter()

    def read(self, chunks: Iterable[bytes]) -> None:
        parser = pyexpat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.buffer_text = self._text, True
        self._tags, self._suites = [""], []
        try:
            for number, chunk in enumerate(chunks):
                parser.Parse(chunk if number else chunk.lstrip(), False)
            parser.Parse(b"", True)
        except (pyexpat.ExpatError, LookupError, ValueError) as error:
            raise Unreadable(error) from None

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self._tags[-1]
        self._tags.append(tag)
        if tag in ("testsuite", "testsuites"):
            self._suites.append((attributes, Counter()))
        elif tag == "testcase" and "testcase" not in self._tags[:-1]:
            self._case, self._said = attributes, []
        elif tag in _ENDINGS and parent == "testcase":
            self._said.append([tag, attributes.get("message", "")[:_MAX_TEXT]])
            self._wants_text = not self._said[-1][1]
        elif tag in _COUNTS and parent == "testsuite":
            name = self._suites[-1][0].get("name", "")[:_MAX_TEXT]
            self.problem = self.problem or f"the suite {name} reports a <{tag}> outside its cases"

    def _text(self, text: str) -> None:
        if self._wants_text and self._tags[-1] in _ENDINGS:
            self._said[-1][1] = (self._said[-1][1] + text).lstrip()[:_MAX_TEXT]

    def _close(self, tag: str) -> None:
        self._tags.pop()
        self._wants_text &= tag not in _ENDINGS
        if tag == "testcase" and "testcase" not in self._tags:
            self._close_case()
        elif tag in ("testsuite", "testsuites"):
            suite, seen = self._suites.pop()
            for ending, count in _COUNTS.items():  # as after trouble in a fixture of the whole suite
                if suite.get(count, "").strip("0 ") and not seen[ending]:
                    name = suite.get("name", "")[:_MAX_TEXT]
                    self.problem = self.problem or (
                        f"the suite {name} counts {count}, and none of its cases has one"
                    )

    def _close_case(self) -> None:
        endings = {_ENDINGS[tag] for tag, _ in self._said}
        for _, seen in self._suites:
            seen.update(endings)
        if self._case.get("status") in ("notrun", "disabled", "skipped"):
            endings.add("skipped")
        ending = next((each for each in _ENDINGS.values() if each in endings), "")
        name = ".".join(filter(None, map(self._case.get, ("classname", "name")))) or "unnamed"
        also_broke = ending == "failure" and any(tag == "error" for tag, _ in self._said)
        for kept in [ending, "error"] if also_broke else [ending]:  # two rows, as pytest itself writes them
            said = "; ".join(text.strip() or tag for tag, text in self._said if _ENDINGS[tag] == kept)
            self._keep(name[:_MAX_TEXT], kept, said[:_MAX_TEXT])

    def _keep(self, name: str, ending: str, said: str) -> None:
        """Passes have a limit of their own, so they cannot crowd out a failure."""
        taken, passed = self._taken, not ending
        if taken[passed, "bytes"] > MAX_RESULT_BYTES // 4:
            said = said[:80]
        if taken[passed, "cases"] > MAX_CASES or taken[passed, "bytes"] > MAX_RESULT_BYTES:
            self.problem = "its report has more results than can be kept"
            return
        taken[passed, "cases"] += 1
        taken[passed, "bytes"] += len(ascii(name + said))
        self.cases.append((name, ending, said))
