"""What a verifier says about itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Sequence

from verifleet_agent.kit.trial import Trial

Procedure = Callable[[Trial], None]


@dataclass(frozen=True)
class Declaration:
    procedure: Procedure


def verifier(
    *,
    claim: str,
    control: str,
    needs: str | Sequence[str] = (),
    source: str = "",
    scratch: bool = True,
    timeout: float = 120,
) -> Callable[[Procedure], Declaration]:
    """Marks the one procedure of a file. The coordinator reads the arguments as text, so they are literals.

    `control` says what the procedure changes when `trial.control` is set; that must give FAIL.
    `source` cites the document or code behind the claim.
    """
    return lambda procedure: Declaration(procedure)
