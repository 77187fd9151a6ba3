"""Print Redis ACLs that confine each Celery host and each pool to its own keys.

The output is an aclfile for Redis 7, with hashes only. A user who has no password file yet is given one.
"""

from pathlib import Path

import click

from verifleet.cli import context
from verifleet.cli.options import location_options
from verifleet.transports import redis_acl


@click.command()
@click.option(
    "--passwords",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A file for each user. [default: .verifleet/passwords beside the configuration]",
)
@location_options
def command(passwords: Path | None) -> None:
    config = context.load_config()
    folder = passwords or config.folder / ".verifleet" / "passwords"
    hosts = [host.name for host in config.hosts.values() if host.transport == "celery"]
    pools = {
        pool: [name for name in hosts if config.hosts[name].pool == pool]
        for pool in dict.fromkeys(host.pool for host in config.hosts.values())
        if pool
    }
    click.echo("\n".join(redis_acl.rules(hosts, folder, pools)))
    click.echo(f"The passwords are in {folder}, a file for each user.", err=True)
