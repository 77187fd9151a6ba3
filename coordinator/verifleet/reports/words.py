"""How values are put into words, the same in every report."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from verifleet.results.evidence import Role
from verifleet.results.records import Attempt
from verifleet.results.result import Reading
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Artifact, Collected

# For a cell whose verdict does not tell of its doubt.
DOUBTS: dict[Role | None, str] = {
    Role.DOUBTS: "it broke, and has not been measured to its end since",
    Role.UNANSWERED: "an earlier attempt has not been answered",
}


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], most: int = 6, of: int = 0) -> str:
    """`of` is how many there are, if `names` are only the first."""
    if (number := of or len(names)) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {number - most} more"


def size(amount: int) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if abs(amount) >= 1 << power:
            return f"{amount / (1 << power):.1f} {unit}"
    return f"{amount} bytes"


def confidence(chance: float) -> str:
    """Rounded down: it is never certain."""
    return f"{min(int(chance * 10_000), 9_999) / 100}%"


def short_digests(text: str) -> str:
    return re.sub(r"\b([0-9a-f]{12})[0-9a-f]{28,52}\b", r"\1", text)


def artifact(it: Artifact) -> str:
    return f"{it.name}, {size(it.size)}, sha256 {it.sha256}"


def collected(file: Collected) -> str:
    kept = f", of which the last {size(len(file.content))} were kept" if file.is_cut else ""
    return f"{file.name} ({size(file.size)}{kept})"


def reading_value(reading: Reading) -> str:
    """Exact, with its unit."""
    value = reading.value
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    digits = f"{value:,}" if isinstance(value, int) and reading.unit else str(value)
    return f"{digits} {reading.unit}" if reading.unit else digits


@lru_cache(4096)
def moment(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def ending(attempt: Attempt) -> str:
    """When, after how long and with what status, as far as these are known."""
    parts = (
        attempt.finished_at and moment(attempt.finished_at),
        attempt.seconds is not None and f"{attempt.seconds:.2f} s",
        attempt.exit_status is not None and f"exit {attempt.exit_status}",
    )
    return ", ".join(part for part in parts if part)


def age(at: datetime, now: datetime | None = None) -> str:
    seconds = ((now or datetime.now(UTC)) - at).total_seconds()
    for unit, length, least in (("day", 86400, 2), ("hour", 3600, 2), ("minute", 60, 1)):
        if seconds >= least * length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def traits(facts: Facts) -> tuple[str, str, str, str]:
    """Kernel, cgroup mode, swap and vantage as they were probed; empty where they were not."""
    swap = facts.get("swap.bytes")
    vantage = [
        word
        for word, fact, value in (("container", "container", True), ("user", "root", False))
        if facts.get(fact) is value
    ]
    return (
        str(facts.get("kernel.version") or ""),
        str(facts.get("cgroup.mode") or ""),
        "" if swap is None else "swap" if swap else "no swap",
        " ".join(vantage),
    )


def description(facts: Facts) -> str:
    """A host in one line."""
    _, mode, swap, vantage = traits(facts)
    parts = (str(facts.get("kernel.release") or ""), mode and f"cgroup {mode}", swap, vantage)
    return ", ".join(filter(None, parts))
