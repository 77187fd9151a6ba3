"""Negative controls: does each verifier say FAIL when its claim is made not to hold?"""

from dataclasses import dataclass

from verifleet.catalogue.verifier import Verifier
from verifleet.results.result import Result
from verifleet.results.status import Status
from verifleet_agent.contract.verdicts import Verdict


@dataclass(frozen=True)
class Control:
    """What one verifier's control gave on one host."""

    verifier: str
    host: str
    result: Result

    @property
    def caught(self) -> bool | None:
        """None if it was blocked or broke. A fault of the kernel's is not the verifier's own doing."""
        if any(not failure.fault for failure in self.result.failures):
            return True
        return False if self.result.apart_from_failures is Verdict.PASS else None

    @property
    def broke(self) -> bool:
        return not self.caught and self.result.apart_from_failures in (Verdict.ERROR, Verdict.UNREACHABLE)


@dataclass(frozen=True)
class Audit:
    verifiers: tuple[Verifier, ...]
    controls: tuple[Control, ...]

    @property
    def ran_nowhere(self) -> list[str]:
        ran = {control.verifier for control in self.controls if control.caught is not None}
        return [verifier.name for verifier in self.verifiers if verifier.name not in ran]

    @property
    def status(self) -> Status:
        if any(control.caught is False or control.result.faults for control in self.controls):
            return Status.FAILED
        in_doubt = self.ran_nowhere or any(control.broke for control in self.controls)
        return Status.NOT_PROVEN if in_doubt else Status.GOOD
