"""Serving one task from one queue, as a Celery worker that needs no other key of the broker's."""

from __future__ import annotations

import logging
import os
from typing import Any, Callable

from celery import signals
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown
from kombu import Connection, Exchange, Queue
from redis import RedisError

from verifleet_agent.contract.messages import SECRETS
from verifleet_agent.worker.broker import Broker, BrokerError

log = logging.getLogger(__name__)


def prepare(broker: Broker, queue: str, talkative: str | None) -> None:
    """`talkative` is the package whose news is logged. Raises BrokerError if waiting could not help."""
    for name in list(os.environ):  # verifiers inherit what is left
        if name in SECRETS or name.startswith("CELERY_"):
            del os.environ[name]
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger(talkative).setLevel(logging.INFO)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # which keeps Celery from doing it again
    try:
        with broker.client() as client:
            client.llen(queue)
    except RedisError as error:
        if refusal := broker.refusal(error):
            raise BrokerError(*refusal.args) from None


def consume(
    broker: Broker, queue: str, task: str, handle: Callable[..., None], ready: Callable[[], None]
) -> int:
    """Until it is told to stop. Returns the exit status."""
    app = broker.app()
    app.conf.update(
        task_queues=[Queue(queue, Exchange(""), queue, no_declare=True)],
        task_default_queue=queue,
        worker_consumer=_Consumer,
    )

    @app.task(name=task)
    def deliver(*arguments: Any) -> None:
        handle(*arguments)

    signals.worker_ready.connect(lambda **_: ready(), weak=False)
    worker = app.Worker(
        pool="solo", quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
    )
    worker.start()
    return int(worker.exitcode or 0)


class _Consumer(Consumer):
    def ensure_connected(self, conn: Connection) -> Connection:
        """Celery's own pauses grow to 30 s, long enough for a coordinator to take the worker for dead."""
        said = set()

        def complain(error: Exception, _: float) -> None:
            if str(error) not in said:
                said.add(str(error))
                log.warning("waiting for the broker: %s", error)

        conn.ensure_connection(
            complain, interval_start=1, interval_step=0, interval_max=1, callback=maybe_shutdown
        )
        self.first_connection_attempt = False
        return conn
