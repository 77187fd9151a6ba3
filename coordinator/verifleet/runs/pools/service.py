"""A runner's life as a Celery worker."""

import logging
import math
from contextlib import closing

from verifleet.runs.pools import notices
from verifleet.runs.pools.runner import Runner
from verifleet.store import Store
from verifleet.store.database import Database
from verifleet.store.leases import Leases
from verifleet.store.patience import Patience
from verifleet_agent.worker import consuming
from verifleet_agent.worker.broker import Broker
from verifleet_agent.worker.wire import pool_queue

log = logging.getLogger(__name__)


def serve(pool: str, broker: Broker, url: str, room: int, lease_seconds: float) -> int:
    """Until SIGTERM or Ctrl-C. Returns the exit status, and raises BrokerError if waiting could not help."""
    queue = pool_queue(pool)
    consuming.prepare(broker, queue, __package__)
    with closing(Database(url, lease_seconds)) as shares, closing(Database(url, lease_seconds)) as leases:
        shares.prepare()
        store = Store(shares, Patience(math.inf, log.warning))
        runner = Runner(store, Leases(leases), broker, pool, room, lease_seconds)
        runner.start()
        try:
            ready = f"the runner {runner.member.name} is serving the pool {pool} from {broker}"
            return consuming.consume(broker, queue, notices.TASK, runner.notice, lambda: log.info(ready))
        finally:
            runner.leave()
