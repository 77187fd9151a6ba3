"""The Celery task that tells a pool of a new offer.

Redis deals the notices out among the runners, which spreads the work and starts it at once. A notice carries
nothing, and one that is lost only costs a moment, since runners also look in the database.
"""

from contextlib import suppress
from typing import Any

from verifleet_agent.worker.broker import Broker
from verifleet_agent.worker.wire import KEEP_SECONDS, pool_queue

TASK = "verifleet.share"


def send(broker: Broker, pool: str, number: int) -> None:
    from kombu import Exchange, Queue
    from kombu.exceptions import KombuError
    from redis import RedisError

    name = pool_queue(pool)
    target: Any = Queue(name, Exchange(""), name, no_declare=True)
    with suppress(RedisError, KombuError, OSError), broker.app() as app, broker.client() as client:
        for _ in range(number):
            app.send_task(TASK, queue=target, ignore_result=True)
        client.expire(name, KEEP_SECONDS)
