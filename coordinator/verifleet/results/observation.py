"""An attempt as later questions see it."""

from msgspec import Struct

from verifleet.results.records import Attempt, Probe, Run
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.verdicts import Verdict

CellKey = tuple[str, str]  # verifier, host


class Mark(Struct, frozen=True, gc=False):
    """As much of an attempt as a strip of past verdicts shows. It costs a tenth of the whole to read."""

    attempt: int
    run: int
    verdict: Verdict
    imported: bool


class Observation(Struct, frozen=True, gc=False):
    """An attempt, with the run that it was part of. Smaller than a dataclass, as there may be a million."""

    attempt: Attempt
    run: Run

    @property
    def key(self) -> CellKey:
        return self.attempt.verifier, self.attempt.host

    @property
    def verdict(self) -> Verdict:
        return self.attempt.result.verdict

    @property
    def probe(self) -> Probe | None:
        return self.attempt.probe

    @property
    def facts(self) -> Facts:
        return self.attempt.facts
