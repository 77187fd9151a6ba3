"""The worker's life: prove what it may do, then serve one host's queue until it is told to stop."""

from __future__ import annotations

import logging
import threading
import time
from contextlib import suppress

from verifleet_agent import boot
from verifleet_agent.jobs import recovery
from verifleet_agent.jobs.journal import Journal
from verifleet_agent.worker import consuming, unit, wire
from verifleet_agent.worker.broker import Broker
from verifleet_agent.worker.relay import Relay
from verifleet_agent.worker.wire import Keys

_SWEEP_SECONDS = 30

log = logging.getLogger(__name__)


def serve(host: str, broker: Broker, state_dir: str | None) -> int:
    """Returns the exit status. Raises BrokerError if waiting could not help."""
    keys = Keys(host)
    consuming.prepare(broker, keys.jobs, __package__)
    service = _arm(state_dir)
    relay = Relay(broker.client(), keys, state_dir, _delegated_cgroup(service) if service else None)
    status = consuming.consume(
        broker, keys.jobs, wire.TASK, relay.deliver, lambda: log.info("serving %s from %s", host, broker)
    )
    if service:  # elsewhere the agents outlive the worker; here systemd would kill them
        relay.drain()
    return status


def _arm(state_dir: str | None) -> unit.Unit | None:
    try:
        service = unit.own_unit()
    except unit.Unproven as lacking:
        log.info("the periodic sweep is off: %s", lacking)
        return None
    log.info("the periodic sweep is on: this is the worker of %s", service.name)
    threading.Thread(target=_keep_sweeping, args=(state_dir,), daemon=True).start()
    return service


def _delegated_cgroup(service: unit.Unit) -> str | None:
    try:
        unit.vacate(service)
    except unit.Unproven as lacking:
        log.info("the unit gives no scratch cgroups: %s", lacking)
        return None
    log.info("scratch cgroups go under %s", service.cgroup)
    return service.cgroup


def _keep_sweeping(state_dir: str | None) -> None:
    while True:
        with suppress(OSError, StopIteration):
            folder = next(filter(boot.is_private, [state_dir] if state_dir else boot.state_candidates()))
            for batch in recovery.sweep(Journal(folder)):
                log.info("cleaned up after the agent of batch %s", batch)
        time.sleep(_SWEEP_SECONDS)
