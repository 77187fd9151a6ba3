"""Telling a dead runner from a live one, and saying why a pool cannot take a share."""

import time
from collections.abc import Sequence

from verifleet.errors import Unreachable
from verifleet.store.leases import Leases, Presence

_STRIKES = 5
TICKS = 10  # a runner renews its lease this many times in the lease's length


class Reaper:
    """After an outage of the database every runner is overdue, so each gets some ticks more to speak up."""

    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._strikes: dict[str, list[float]] = {}

    def look(self, pool: str) -> list[Presence]:
        """Frees the leases of the pool's dead runners, and returns all its runners."""
        present, now = self._leases.present(pool), time.monotonic()
        overdue = [each.member for each in present if each.is_overdue and each.holds]
        self._strikes = {member.id: self._strikes.get(member.id, [now]) for member in overdue}
        for member in overdue:
            strikes = self._strikes[member.id]
            if len(strikes) >= _STRIKES:
                self._leases.reap(member, f"the runner {member.name} stopped answering")
            elif now - strikes[-1] >= member.lease_seconds / TICKS:
                strikes.append(now)
        return present


def obstacle(pool: str, release: str, present: Sequence[Presence]) -> Unreachable | None:
    """None if the pool has a live runner of this release."""
    alive = [each.member for each in present if not each.is_overdue]
    if any(member.release == release for member in alive):
        return None
    if alive:
        return Unreachable(
            f"the runner {alive[0].name} of the pool {pool} is of another release: "
            f"{alive[0].release}, where this command is {release}",
            "Install the same release of Verifleet on both, and restart the runner.",
        )
    start = f"Start `verifleet runner --pool {pool}` with this database and broker."
    if present:
        last = min(present, key=lambda each: each.silence).member
        return Unreachable(f"the runner {last.name} is dead, and the pool {pool} has no other", start)
    return Unreachable(f"the pool {pool} has no runner", start)


def is_replaced(dead: Presence, present: Sequence[Presence]) -> bool:
    """Whether its machine has started another runner for that pool since."""

    def place(each: Presence) -> tuple[str, str]:
        return each.member.name.rpartition(":")[0], each.member.pool

    return any(place(each) == place(dead) and each.age < dead.silence for each in present)
