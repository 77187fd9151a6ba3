"""The verifiers that `explore` writes: one that plays a batch of sequences, and one for each finding."""

import json
import re
from collections.abc import Iterable, Sequence

from verifleet.explore.discrepancies import Discrepancy, Kind, needs
from verifleet.explore.generating import Steps
from verifleet_agent.kit.sequences.values import CONTROLLERS

_SCRIPT = """from verifleet_agent.kit import Trial, sequences, verifier

STEPS = {steps}


@verifier(
    claim={claim},
    needs={needs},
    control={control},
)
def verify(trial: Trial) -> None:
    sequences.{call}
"""


def for_batch(batch: Sequence[Steps], controllers: Iterable[str]) -> str:
    wanted = [f"{controller}.hierarchy=v2" for controller in controllers]
    return _script(batch, "The sequences can be played", wanted, "none", "record(trial, STEPS)")


def for_finding(finding: Discrepancy) -> str:
    """A difference passes on the first of its hosts."""
    used = {*(need for step in finding.steps for need in needs(step)), finding.file} - {""}
    wanted = [f"{name}.hierarchy=v2" for name in CONTROLLERS if name in {need.split(".")[0] for need in used}]
    wanted += [f"has.{need}" for need in sorted(used) if "." in need]
    if finding.kind is Kind.BREAKS_A_RULE:
        claim, control = (
            f"These steps break no rule ({finding.name})",
            "make a cgroup behind the model's back",
        )
        return _script(finding.steps, claim, wanted, control, "expect_rules(trial, STEPS)")
    answer = next(iter(finding.seen.values()))
    claim, control = f"The last of these steps gives {answer!r} ({finding.name})", "take another last step"
    return _script(
        finding.steps, claim, wanted, control, f"expect_answer(trial, STEPS, {json.dumps(answer)})"
    )


def file_name(finding: Discrepancy) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"{finding.kind} {finding.name}".lower()).strip("-") + ".py"


def _script(steps: object, claim: str, wanted: Sequence[str], control: str, call: str) -> str:
    """JSON's strings are Python's too, so that no host's answer can become code."""
    return _SCRIPT.format(
        steps=json.dumps(steps, indent=4),
        claim=json.dumps(claim),
        needs=json.dumps(["core.hierarchy=v2", "disposable", *wanted]),
        control=json.dumps(control),
        call=call,
    )
