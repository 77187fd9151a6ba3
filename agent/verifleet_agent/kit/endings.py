"""The two ways in which a procedure ends without a measurement."""

from __future__ import annotations


class Inconclusive(Exception):
    """A step did not take effect, so the claim was not tested. The verdict is ERROR."""


class Blocked(Exception):
    """The host lacks something that no fact describes. The verdict is BLOCKED."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason, remedy)
        self.reason = reason
        self.remedy = remedy
