"""Write a commented starter configuration.

It never overwrites a file.
"""

from importlib import resources
from pathlib import Path

import click

from verifleet.cli import context
from verifleet.cli.options import location_options
from verifleet.config import DEFAULT_NAME
from verifleet.errors import UsageError


@click.command()
@location_options
def command() -> None:
    path = context.config_path() or Path(DEFAULT_NAME)
    starter = resources.files("verifleet").joinpath("starter.toml").read_bytes()
    try:
        with path.open("xb") as file:
            file.write(starter)
    except FileExistsError:
        raise UsageError(f"{path} already exists", "Edit it, or name another file with --config.") from None
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}", "Name another file with --config."
        ) from None
    click.echo(f"Wrote {path}. Add your hosts to it, then try `verifleet doctor` and `verifleet run`.")
