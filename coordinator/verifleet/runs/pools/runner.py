"""A runner's rounds: renew the leases, free those of the dead, and take what there is room for."""

import logging
import os
import secrets
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass, field

from verifleet import background
from verifleet.errors import VerifleetError, unforeseen
from verifleet.lab import slots
from verifleet.runs.pools import liveness, terms, work
from verifleet.store import Store
from verifleet.store.leases import Lease, LeaseLost, Leases, Member
from verifleet_agent.worker.broker import Broker

# A newer offer is left to the runner that gets its notice, or the first to look would take them all.
_UNNOTICED_SECONDS = 2.0

log = logging.getLogger(__name__)


@dataclass
class _Held:
    lease: Lease
    stop: threading.Event = field(default_factory=threading.Event)
    answer: bytes | None = None
    trouble: str | None = None


class Runner:
    """`leases` has a connection of its own, so that no long write of a share's delays a renewal."""

    def __init__(
        self, store: Store, leases: Leases, broker: Broker, pool: str, room: int, lease_seconds: float
    ) -> None:
        name = f"{socket.gethostname()}:{os.getpid()}"
        self.member = Member(secrets.token_hex(8), name, pool, terms.release(), lease_seconds)
        self._store, self._leases, self._broker, self._room = store, leases, broker, room
        self._reaper = liveness.Reaper(leases)
        self._held: dict[str, _Held] = {}  # by token
        self._ended: deque[_Held] = deque()
        self._notices: deque[None] = deque(maxlen=room)
        self._wake, self._leaving = threading.Event(), False
        self._round = threading.Lock()
        self._renew_at = self._rest_until = 0.0
        self._has_backlog = False

    def start(self) -> None:
        self._leases.renew(self.member)
        background.start(self._serve)

    def notice(self) -> None:
        self._notices.append(None)
        self._wake.set()

    def leave(self) -> None:
        """Its shares pass on at once. An agent finishes the job in hand, and keeps the result."""
        self._leaving = True
        with self._round:
            self._leases.leave(self.member, f"the runner {self.member.name} was stopped")

    def _serve(self) -> None:
        tick, said = self.member.lease_seconds / liveness.TICKS, None
        while True:
            self._wake.clear()
            try:
                with self._round:
                    if self._leaving:
                        return
                    if time.monotonic() >= self._renew_at:
                        self._renew()
                        self._renew_at = time.monotonic() + tick
                    if self._report() | self._take():
                        continue
                said = None
            except Exception as error:
                if said != (said := _cause(error)):
                    log.warning("%s; trying again", said)
                time.sleep(tick)
            self._wake.wait(max(self._renew_at - time.monotonic(), 0))

    def _renew(self) -> None:
        ours = self._leases.renew(self.member)
        # Also of a share that has passed to another: our agent may be the one that still runs its jobs.
        cancelled = self._leases.cancelled([held.lease.offer.key for held in self._held.values()])
        for held in self._held.values():
            if held.lease.offer.key in cancelled:
                held.stop.set()
        if unknown := ours - self._held.keys():  # taken by a commit whose answer never came
            self._leases.hand_back(self.member, unknown)
        self._reaper.look(self.member.pool)
        self._has_backlog = True

    def _report(self) -> bool:
        if not self._ended:
            return False
        held = self._ended[0]
        if held.trouble:
            self._leases.hand_back(self.member, [held.lease.token], held.trouble)
            self._rest_until = time.monotonic() + self.member.lease_seconds  # so that another may try
        else:
            self._leases.finish(held.lease, held.answer)
        del self._held[self._ended.popleft().lease.token]
        self._notices.append(None)
        return True

    def _take(self) -> bool:
        if len(self._held) >= self._room or time.monotonic() < self._rest_until:
            self._notices.clear()
            return False
        if not (self._notices or self._has_backlog):
            return False
        noticed = bool(self._notices)
        if noticed:
            self._notices.pop()
        lease = self._leases.take(self.member, self._room_for_guests(), 0 if noticed else _UNNOTICED_SECONDS)
        if not lease:
            self._has_backlog = False
            return bool(self._notices)
        held = _Held(lease)
        threading.Thread(target=self._work, args=(held,), daemon=True).start()
        self._held[lease.token] = held
        return True

    def _room_for_guests(self) -> tuple[int, int] | None:
        """None for any: as in a lab of one machine, a guest that is too large for it runs alone."""
        guests = [held.lease.offer for held in self._held.values() if held.lease.offer.cpus]
        if not guests:
            return None
        cpus, memory = sum(guest.cpus for guest in guests), sum(guest.memory for guest in guests)
        return slots.cores() - cpus, slots.memory_room() - memory

    def _work(self, held: _Held) -> None:
        key = held.lease.offer.key
        log.info("took %s", key)
        try:
            held.answer = work.carry_out(self._store, self._broker, held.lease, held.stop)
        except LeaseLost:
            log.warning("lost %s to another owner", key)
        except Exception as error:
            held.trouble = f"the runner {self.member.name} failed: {_cause(error)}"
            log.warning("gave %s back: %s", key, error)
        else:
            log.info("finished %s", key)
        self._ended.append(held)
        self._wake.set()


def _cause(error: Exception) -> str:
    return (error if isinstance(error, VerifleetError) else unforeseen(error)).cause
