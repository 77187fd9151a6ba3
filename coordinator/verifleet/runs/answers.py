"""From what a host said, or from how it died, to the answer that is stored."""

from verifleet import protocols
from verifleet.protocols import kernel_health
from verifleet.results.records import Output, WriteOff
from verifleet.results.result import Judgement, Result
from verifleet.store.delivery import Pending
from verifleet.store.settling import Answer
from verifleet.transports.link import Death
from verifleet_agent.contract.messages import Ending, KernelReport, Outcome
from verifleet_agent.contract.verdicts import Verdict


def of_outcome(outcome: Outcome, protocol: str, timeout: float) -> Answer:
    return Answer(
        outcome.attempt,
        protocols.judge(outcome, protocol, timeout),
        Output(outcome.stdout, outcome.stderr + _unjudged(outcome), tuple(outcome.files)),
        outcome.probe,
        outcome.seconds,
        outcome.status if outcome.status in range(-255, 256) else None,
        artifacts=outcome.artifacts,
    )


def _unjudged(outcome: Outcome) -> bytes:
    after_term = outcome.unjudged and outcome.ending is not Ending.NOT_LAUNCHED
    return (b"\nverifleet: after SIGTERM it printed:\n" if after_term else b"") + outcome.unjudged


def of_death(attempt: int, death: Death) -> Answer:
    """ERROR, unless the console shows that the kernel was at fault."""
    judgement = Judgement(Result(Verdict.ERROR, death.reason))
    if death.complaints:
        judgement = kernel_health.apply(judgement, KernelReport(None, None, list(death.complaints)))
    return Answer(attempt, judgement, Output(stderr=death.console))


def of_stray(attempt: Pending, place: str, loss: str | None = None) -> Answer:
    """For one that was sent to another journal than the one that the host now has in `place`.

    `loss` is what became of the runner that had that journal.
    """
    if attempt.journal_place in (None, place):
        why = loss or "the host has lost the journal that would say whether it ran"
        lost = Result(Verdict.ERROR, f"interrupted: {why}")
        return Answer(attempt.id, Judgement(lost), written_off=WriteOff.LOST)
    why = f"the journal that would say whether it ran is in {attempt.journal_place}"
    remedy = "`verifleet resume` with the login and the state_dir that the run had."
    if loss:
        why, remedy = (
            f"{loss}, and {why}",
            "Start that runner again, stop the others, and `verifleet resume`.",
        )
    elsewhere = Result(Verdict.ERROR, f"interrupted: {why}", remedy=remedy)
    return Answer(attempt.id, Judgement(elsewhere), written_off=WriteOff.ELSEWHERE)
