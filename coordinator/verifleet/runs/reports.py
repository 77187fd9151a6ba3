"""Reports that a suite wrote elsewhere, told apart by their content: JUnit, TAP and LTP's output."""

from xml.etree.ElementTree import ParseError

from verifleet import protocols
from verifleet.errors import UsageError
from verifleet.protocols import console, junit, ktap_syntax
from verifleet.results.result import Judgement
from verifleet.results.text import decode
from verifleet_agent.contract.messages import Ending, Outcome


def recognise(data: bytes, where: str) -> tuple[str, Judgement] | None:
    """Its protocol and what it says. None for other text, even with a line or two that could be a result."""
    text = decode(data, "replace")
    if text.lstrip().startswith("<") and "<testsuite" in text:
        try:
            return "junit", junit.read(data.lstrip())
        except (ParseError, LookupError, ValueError) as error:
            raise UsageError(
                f"{where} is JUnit that cannot be read: {error}", "Import the whole report."
            ) from None
    outcome = Outcome(0, 0, Ending.EXITED, 0, data)
    as_tap = protocols.judge(outcome, "ktap", 0)
    if as_tap.has_failures or ktap_syntax.announces_itself(console.lines_of(data)):
        return "ktap", as_tap
    as_ltp = protocols.judge(outcome, "ltp", 0)
    return ("ltp", as_ltp) if as_ltp.cases else None
