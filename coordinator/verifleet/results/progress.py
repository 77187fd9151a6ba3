"""Whoever watches a run. Each host's thread calls it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from verifleet_agent.contract.verdicts import Verdict


class Progress:
    """This one shows nothing."""

    def settled(self, host: str, verdicts: Sequence[Verdict | None]) -> None:
        """None stands for an attempt that is dropped from the run."""

    def sending(self, host: str, sent: int, size: int) -> None:
        """The bytes of one blob."""


Display = Callable[[int], AbstractContextManager[Progress]]  # is given the number of attempts


def unwatched(total: int) -> AbstractContextManager[Progress]:
    return nullcontext(Progress())
