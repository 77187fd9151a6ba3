"""A command's end of it: offering work to a pool, and waiting until runners have done it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Event

from verifleet import background
from verifleet.errors import Unreachable
from verifleet.hosts.host import broker_of
from verifleet.lab.watch import on_terminal
from verifleet.runs.pools import liveness, notices, terms
from verifleet.runs.pools.terms import Terms
from verifleet.store import Store
from verifleet.store.leases import MOST_LOSSES, OfferState

_LEAST_PATIENCE = 3.0
_GONE = OfferState(False, False, 0, None, None)  # another command has taken the share for itself

Ending = bytes | Unreachable | None  # a probe's answer, or why no runner did the work


def hand_over(
    store: Store,
    run: int | None,
    work: Sequence[Terms],
    stop: Event,
    at_work: Callable[[list[str]], None] = lambda hosts: None,
) -> Iterator[tuple[str, Ending]]:
    """For hosts of one pool. Yields each as it ends, and tells `at_work` which ones runners have in hand."""
    offers = [terms.offer(each, run) for each in work]
    left = {offer.key: each.host for offer, each in zip(offers, work, strict=True)}
    pool, leases, insist = offers[0].pool, store.leases, store.delivery.patience.insist
    insist(partial(leases.offer, offers))
    background.start(partial(notices.send, broker_of(work[0].host), pool, len(offers)))
    del offers
    reaper, served = liveness.Reaper(leases), time.monotonic()
    cancelled, problem, idle_since = False, None, served
    while left:
        if stop.is_set() and not cancelled:
            insist(partial(leases.cancel, list(left)))
            cancelled = True
        was_served = problem is None
        problem = liveness.obstacle(pool, terms.release(), insist(partial(reaper.look, pool)))
        if was_served:
            served = time.monotonic()
        states = insist(partial(leases.states, list(left)))
        at_work(in_hand := [left[key].name for key, state in states.items() if state.is_held])
        if in_hand or problem:
            idle_since = math.inf
        elif time.monotonic() - idle_since > _LEAST_PATIENCE:
            on_terminal(f"pool {pool}")("its runners have no room yet, so its hosts wait their turn")
            idle_since = math.inf
        hopeless = {}
        for key, host in list(left.items()):
            state = states.get(key, _GONE)
            if not (state.is_waiting or state.is_held):
                yield left.pop(key).name, state.answer
            elif state.is_waiting:
                is_late = time.monotonic() - served > max(host.connect_timeout, _LEAST_PATIENCE)
                if why := _why_not(state, cancelled, problem if is_late else None):
                    hopeless[key] = why
        if hopeless:
            for key in insist(partial(leases.withdraw, list(hopeless))):
                yield left.pop(key).name, hopeless[key]
        if left:
            (time.sleep if cancelled else stop.wait)(0.05 + len(left) / 1000)


def _why_not(state: OfferState, cancelled: bool, problem: Unreachable | None) -> Unreachable | None:
    if cancelled:
        return Unreachable("the run was interrupted")
    if state.losses >= MOST_LOSSES:
        return Unreachable(
            f"runners lost this host's share {state.losses} times; the last time, {state.last_loss}",
            "Read that runner's log, and `verifleet resume`.",
        )
    return problem
