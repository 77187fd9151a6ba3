"""Options that several commands share. `--help` imports this, so it imports only Click."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
on_option = click.option(
    "--on",
    multiple=True,
    metavar="HOSTS",
    help="A name, glob, @tag, USER@HOST or conditions on facts. Commas mean and; repeat it for or.",
)
subject_option = click.option("--subject", metavar="TEXT", help="The build under test.")


def location_options(function: F) -> F:
    """`--config` and `--db`, which may stand before or after the command's name."""

    def remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            context.meta[f"verifleet.{option.name}"] = value

    for name, metavar, text in (
        ("--db", "URL", "The database. [env: VERIFLEET_DB; default: .verifleet/ beside the configuration]"),
        ("--config", "FILE", "The configuration. [env: VERIFLEET_CONFIG; default: ./verifleet.toml]"),
    ):
        function = click.option(name, metavar=metavar, help=text, callback=remember, expose_value=False)(
            function
        )
    return function
