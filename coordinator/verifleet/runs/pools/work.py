"""What a runner does with one lease."""

from dataclasses import replace
from functools import lru_cache
from threading import Event

import msgspec

from verifleet.catalogue import lookup
from verifleet.errors import Unreachable
from verifleet.runs import exchange, probing
from verifleet.runs.backlog import Backlog
from verifleet.runs.exchange import Options
from verifleet.runs.kernels import Pins
from verifleet.runs.pools import terms
from verifleet.store import Store
from verifleet.store.leases import Lease
from verifleet_agent.worker.broker import Broker


def carry_out(store: Store, broker: Broker, lease: Lease, stop: Event) -> bytes | None:
    """Returns a probe's answer. Raises the runner's own trouble, which another runner may not have."""
    agreed, pins = terms.read(lease.offer, broker), Pins(store, travelling=True)
    host = agreed.host
    if (run := lease.offer.run_id) is None:
        if host.guest and host.guest.pin:
            pins.exchange(host.guest.pin, stop)
        probed = probing.probe(host, agreed.asked, stop)
        if problem := probed.problem:
            probed = replace(probed, problem=replace(problem, reason=lease.located(problem.reason or "")))
        return msgspec.json.encode(probed)
    _tidy_once(store, run)
    for share in store.delivery.shares(run, host.name):
        backlog = Backlog(store, share, host, None, lease)
        try:
            for blob in share.blobs:  # the cells of one that is missing say so
                store.shared.fetch(blob, stop)
        except Unreachable as interrupted:
            backlog.give_up(interrupted)
        else:
            options = Options(built_ins=lookup.built_ins() if agreed.resumed else None)
            exchange.work_off(backlog, options, stop, pins)
    return None


@lru_cache(64)
def _tidy_once(store: Store, run: int) -> None:
    """A runner lives for weeks, so for each run it does what a command does by starting anew."""
    store.blobs.forget_checks()
    store.blobs.prune(store.delivery.owed_blobs)
