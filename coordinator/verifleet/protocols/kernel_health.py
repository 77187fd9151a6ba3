"""What the kernel's taint and log say of a result."""

from dataclasses import replace

from verifleet.protocols.evidence import bounded
from verifleet.records import Result
from verifleet_agent.messages import KernelReport
from verifleet_agent.verdicts import Verdict

COMPLAINED = "the kernel complained while it ran"

# By bit, as Documentation/admin-guide/tainted-kernels.rst lists them.
_FLAGS = "PFSRMBUDAWCIOELKXTNJ"
# Loading or removing a module sets these, which is no fault of the kernel's.
_HARMLESS = "PFRCOEKXN"
_MAX_LINES = 20


def apply(result: Result, report: KernelReport) -> Result:
    """Adds the report to the notes. A new oops, warning or taint turns a PASS into FAIL."""
    lines = [bounded(line, 300) for line in (report.complaints or [])[:_MAX_LINES]]
    before, after = report.taint_before, report.taint_after
    gained = _flags(after & ~before) if before is not None and after is not None else ""
    taint = "not checked" if after is None else f"{after} ({_flags(after)})" if after else "0"
    log = "not checked" if report.complaints is None else "has new warnings" if lines else "clean"
    summary = f"kernel taint {taint}{f', newly {gained}' if gained else ''}; kernel log {log}"
    notes = (*result.notes, summary, *(f"kernel log: {line}" for line in lines))
    faults = [*lines[:1], *([f"it became tainted ({gained})"] if gained.strip(_HARMLESS) else [])]
    if faults and result.verdict is Verdict.PASS:
        return replace(result, verdict=Verdict.FAIL, reason=f"{COMPLAINED}: {'; '.join(faults)}", notes=notes)
    return replace(result, notes=notes)


def _flags(taint: int) -> str:
    return (
        "".join(flag for bit, flag in enumerate(_FLAGS.ljust(64, "?")) if taint >> bit & 1) if taint else ""
    )
