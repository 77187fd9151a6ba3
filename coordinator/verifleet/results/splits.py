"""Why a verifier might pass on some hosts and fail on others."""

from collections.abc import Sequence
from dataclasses import dataclass

from verifleet.results.drift import fact_order, is_steady
from verifleet.results.matrix import Matrix
from verifleet_agent.contract import releases
from verifleet_agent.contract.facts import Facts, Kind, Value, lookup
from verifleet_agent.contract.verdicts import Verdict

_ORDERED = (Kind.NUMBER, Kind.VERSION, Kind.RELEASE)


@dataclass(frozen=True)
class Separator:
    """A fact whose value alone tells the passing hosts from the failing ones. That makes it no cause."""

    fact: str
    passing: tuple[Value, ...]
    failing: tuple[Value, ...]


@dataclass(frozen=True)
class Split:
    verifier: str
    passing: tuple[str, ...]
    failing: tuple[str, ...]
    separators: tuple[Separator, ...]


def splits(matrix: Matrix) -> list[Split]:
    """Cells whose facts are not known, as imported ones may be, are on neither side."""
    known: dict[object, tuple[Separator, ...]] = {}  # a suite's cases often split alike
    found = []
    for row in matrix.rows:
        passing, failing = sides = [
            {h: p for h, cell in row.cells.items() if cell.verdict is verdict and (p := cell.shown.probe)}
            for verdict in (Verdict.PASS, Verdict.FAIL)
        ]
        if passing and failing:
            key = tuple(tuple(probe.id for probe in side.values()) for side in sides)
            if key not in known:
                known[key] = separators(*([probe.facts for probe in side.values()] for side in sides))
            found.append(Split(row.verifier, tuple(passing), tuple(failing), known[key]))
    return found


def separators(passing: Sequence[Facts], failing: Sequence[Facts]) -> tuple[Separator, ...]:
    probed = set(passing[0]).intersection(*passing, *failing)
    if len({host.get("kernel.release") for host in (*passing, *failing)}) > 1:
        probed.discard("kernel.build")  # it would only say the same again
    candidates = (
        Separator(name, _values(name, passing), _values(name, failing))
        for name in sorted(filter(is_steady, probed), key=fact_order)
        if passing[0][name] != failing[0][name]
    )
    return tuple(filter(_separates, candidates))


def _values(name: str, hosts: Sequence[Facts]) -> tuple[Value, ...]:
    distinct = {repr(facts[name]): facts[name] for facts in hosts}
    return tuple(sorted(distinct.values(), key=lambda value: (_magnitude(value), repr(value))))


def _separates(candidate: Separator) -> bool:
    """One value, or one threshold, must do it. Otherwise any fact that is unique to each host would."""
    passing, failing = candidate.passing, candidate.failing
    unseen = None in passing + failing
    if any(value in failing for value in passing) or (unseen and candidate.fact.startswith("has.")):
        return False
    if len(passing) == 1 or len(failing) == 1:
        return True
    fact = lookup(candidate.fact)
    if unseen or fact is None or fact.kind not in _ORDERED:
        return False
    low, high = sorted((passing, failing), key=lambda side: _magnitude(side[0]))
    return _magnitude(low[-1]) < _magnitude(high[0])


def _magnitude(value: Value) -> tuple[int, tuple[releases.Part, ...]]:
    """Of one shape for every value, so that any two compare."""
    number = value if isinstance(value, int) else -1
    release = releases.sort_key(value) if isinstance(value, str) else ()
    return number, release
