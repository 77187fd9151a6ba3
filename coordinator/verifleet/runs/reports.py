"""Reports that a suite wrote elsewhere, told apart by their content."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from verifleet import protocols
from verifleet.errors import UsageError
from verifleet.protocols import console, gotest, kirk, ktap_syntax
from verifleet.results.result import Judgement
from verifleet.results.text import decode
from verifleet_agent.contract.messages import Ending, Outcome, Report
from verifleet_agent.contract.verdicts import Verdict
from verifleet_agent.jobs import junit
from verifleet_agent.jobs.output import Capture

_WHOLE_PIECES = 16  # of 1 MiB. A longer log is sifted, as an agent would sift it
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def load(pieces: Iterator[bytes], where: str) -> Outcome:
    """As if a job had printed the file."""
    start = b"".join(islice(pieces, _WHOLE_PIECES))
    text = decode(start, "replace").lstrip()
    whole, capture = chain([start], pieces), Capture()
    outcome = Outcome(0, 0, Ending.EXITED, 0, start, lost_results=False)
    if text.startswith("<") and "<testsuite" in text:
        return replace(outcome, report=_junit(whole, where))
    is_one_document = re.match(r'\{\s*"(?:results|verdict)"', text)
    if is_one_document or start.startswith(_WIDE):
        return replace(outcome, stdout=b"".join(whole))
    if not (more := next(pieces, b"")):
        return outcome
    for piece in chain([start, more], pieces):
        capture.add(piece)
    kept = capture.result()
    return replace(outcome, stdout=kept, stdout_dropped=capture.dropped, lost_results=capture.lost_results)


def recognise(outcome: Outcome) -> tuple[str, Judgement] | None:
    """Its protocol and what it says. None for other text, even with a line or two that could be a result."""
    if outcome.report:
        return "junit", protocols.judge(outcome, "junit", 0)
    if as_kirk := kirk.read(decode(outcome.stdout, "replace")):
        return "kirk", as_kirk
    chosen = None
    for found in _as_logs(outcome):  # a test may print another's output, and the worse of the two counts
        if found[1].has_failures:
            return found
        if not chosen or any(case.verdict is Verdict.ERROR for _, case in found[1].cases):
            chosen = found
    return chosen


def _as_logs(outcome: Outcome) -> Iterator[tuple[str, Judgement]]:
    if gotest.has_events(outcome.stdout):
        yield "gotest", protocols.judge(outcome, "gotest", 0)
    as_tap = protocols.judge(outcome, "ktap", 0)
    if as_tap.has_failures or ktap_syntax.announces_itself(console.lines_of(outcome.stdout)):
        yield "ktap", as_tap
    if (as_ltp := protocols.judge(outcome, "ltp", 0)).cases:
        yield "ltp", as_ltp


def _junit(pieces: Iterable[bytes], where: str) -> Report:
    reader = junit.Reader()
    try:
        reader.read(pieces)
    except junit.Unreadable as error:
        raise UsageError(
            f"{where} is JUnit that cannot be read: {error}", "Import the whole report."
        ) from None
    return Report(reader.cases, reader.problem)
