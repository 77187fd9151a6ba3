"""The group of commands. A command's module is imported only when that command is used."""

import importlib
import os

import click

from verifleet.cli.options import location_options
from verifleet.errors import VerifleetError, suggestion, unforeseen

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        files = (name for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")
        return sorted(name.removesuffix(".py").rstrip("_") for name in files)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            if ctx.resilient_parsing:
                return None
            raise VerifleetError(
                f"There is no command {cmd_name!r}", suggestion(cmd_name, self.list_commands(ctx))
            )
        module = importlib.import_module(f"verifleet.cli.commands.{_module(cmd_name)}")
        command: click.Command = module.command
        command.name = cmd_name
        command.help = command.help or module.__doc__
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError) as error:  # Click exits 1 for one, and takes the other for Ctrl-C
            raise unforeseen(error) from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _summary(name)) for name in self.list_commands(ctx)])


def _module(name: str) -> str:
    """A command named by a Python keyword lives in `NAME_.py`."""
    return name if os.path.exists(os.path.join(_COMMANDS, f"{name}.py")) else f"{name}_"


def _summary(name: str) -> str:
    with open(os.path.join(_COMMANDS, f"{_module(name)}.py"), encoding="utf-8") as file:
        return file.readline().strip().strip('"')


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="verifleet")
@location_options
def cli() -> None:
    """Check claims about Linux on many hosts, and see which can really measure them.

    Exit status: 0 good, 1 a FAIL, 2 usage or Verifleet's own trouble, 3 not proven.
    """
