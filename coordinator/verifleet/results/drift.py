"""What else changed between two attempts: facts, the verifier's digest and the build under test."""

from dataclasses import dataclass
from functools import lru_cache

from verifleet.results.observation import Observation
from verifleet.results.records import Probe
from verifleet_agent.contract.facts import CONFIG, HAS, PROGRAM, Facts, Value, lookup

# The facts that the others mostly follow from.
_LEADING = ("kernel.", "cgroup.", "container", "root", "swap.")


@dataclass(frozen=True, slots=True)
class Difference:
    name: str  # a fact, or "subject", "artifacts" or "digest"
    before: Value
    after: Value


def is_steady(name: str) -> bool:
    """Whether a fact keeps its value until somebody changes the host."""
    fact = lookup(name)
    return fact is not None and not fact.volatile


@lru_cache(4096)
def fact_order(name: str) -> tuple[int, str]:
    leading = next((rank for rank, start in enumerate(_LEADING) if name.startswith(start)), len(_LEADING))
    return leading + name.startswith((HAS, PROGRAM, CONFIG)), name


def changed_facts(before: Facts, after: Facts) -> list[Difference]:
    """A fact that only one probe looked for has not been seen to change."""
    if before is after or before == after:
        return []
    names = [name for name, value in before.items() if after.get(name, value) != value and is_steady(name)]
    if "kernel.version" in names and _is_only_corrected(before, after):
        names.remove("kernel.version")
    return [Difference(name, before[name], after[name]) for name in sorted(names, key=fact_order)]


def between_probes(before: Probe, after: Probe) -> list[Difference]:
    """Every cell of a host asks the same, so it is worked out once."""
    other, changes = after.comparisons.get(before.id, (None, []))
    if other is not before.facts:
        changes = changed_facts(before.facts, after.facts)
        after.comparisons[before.id] = before.facts, changes
    return list(changes)


def _is_only_corrected(*probes: Facts) -> bool:
    """Older probes have 6.1.0 for Debian's 6.1.0-50, where newer ones of that same kernel have 6.1.176."""
    one_release = len({str(facts.get("kernel.release")) for facts in probes}) == 1
    return one_release and any(str(facts["kernel.version"]).endswith(".0") for facts in probes)


def differences(before: Observation, after: Observation) -> tuple[Difference, ...]:
    labels = [
        Difference("subject", before.run.subject, after.run.subject),
        Difference("artifacts", _digests(before), _digests(after)),
    ]
    if not (_is_bare_import(before) and _is_bare_import(after)):
        labels.append(Difference("digest", before.attempt.digest, after.attempt.digest))
    of_host = between_probes(before.probe, after.probe) if before.probe and after.probe else ()
    return (*(d for d in labels if d.before != d.after), *of_host)


def _is_bare_import(seen: Observation) -> bool:
    """Its digest is that of the file, and says nothing of the verifier."""
    return seen.attempt.imported and not seen.probe


def _digests(seen: Observation) -> list[str] | None:
    return sorted(artifact.sha256 for artifact in seen.run.artifacts) or None
