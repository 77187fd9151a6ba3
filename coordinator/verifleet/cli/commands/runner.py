"""Carry out the shares of a pool's hosts.

It boots their lab guests on this machine, and dials their SSH hosts from here. It needs no configuration
file. Whoever can write to the database can run code here, as this user.
"""

import os

import click

from verifleet import inputs
from verifleet.cli import context
from verifleet.errors import UsageError
from verifleet_agent.worker.broker import Broker, BrokerError


@click.command()
@click.option("--pool", required=True, metavar="NAME", help="What the hosts have as their pool.")
@click.option(
    "--broker",
    required=True,
    metavar="URL",
    envvar="VERIFLEET_BROKER",
    help="Redis. Other users can read arguments, so give a password by [env: VERIFLEET_BROKER].",
)
@click.option("--db", metavar="URL", help="The commands' database. [env: VERIFLEET_DB]")
@click.option(
    "--room",
    type=click.IntRange(1, 10_000),
    default=100,
    metavar="N",
    help="The most hosts at once. Guests must also fit in the cores and the memory. [default: 100]",
)
@click.option(
    "--lease",
    default="10s",
    metavar="TIME",
    help="Others take over once it has been silent for half as long again. [default: 10s]",
)
def command(pool: str, broker: str, db: str | None, room: int, lease: str) -> int:
    inputs.checked_name(pool, "pool")
    seconds = inputs.parse_seconds(lease, "--lease")
    if not 1 <= seconds <= 3600:
        raise UsageError(f"--lease is {lease}", "Give from 1s to 1h.")
    if not (url := db or context.project().given_url or os.environ.get("VERIFLEET_DB")):
        raise UsageError("A runner needs the database of the commands", "Give --db, or set VERIFLEET_DB.")
    try:
        parsed = Broker.parse(broker)
        from verifleet.runs.pools.service import serve

        return 2 if serve(pool, parsed, url, room, seconds) else 0  # Celery's own status for trouble is 1
    except BrokerError as error:
        raise UsageError(*error.args) from None
