"""What every protocol does with a verifier's own words."""

from __future__ import annotations

from verifleet.results.result import Judgement, Result
from verifleet.results.text import decode
from verifleet_agent.contract.messages import MAX_OUTPUT_BYTES, Outcome
from verifleet_agent.contract.verdicts import Verdict

MAX_TEXT = 2000
TIMED_OUT = "timed out"  # how the reason of such an ERROR starts, which the KTAP export goes by
CRASHED = 126  # from this exit code on, a shell says that a command did not start or was killed


def broke(reason: str, outcome: Outcome | None = None) -> Judgement:
    """ERROR, with the last line of standard error, which is usually where a crash explains itself."""
    last_words = decode(outcome.stderr[-4096:], "replace").strip().rpartition("\n")[2] if outcome else ""
    return Judgement(Result(Verdict.ERROR, f"{reason}: {bounded(last_words, 300)}" if last_words else reason))


def joined(lead: str, detail: str) -> str:
    return bounded(f"{lead}: {detail}" if detail else lead)


def output_was_cut() -> Judgement:
    return broke(f"printed more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB, so its output was cut")


def bounded(text: str, limit: int = MAX_TEXT) -> str:
    """Short enough to show, and free of the lone surrogates that JSON can spell but UTF-8 cannot."""
    text = text if len(text) <= limit else text[: limit - 3] + "..."
    return text.encode(errors="replace").decode()
