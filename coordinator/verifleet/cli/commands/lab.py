"""Build, enter and look after the kernel lab's guests.

`run` and `probe` start the guests that they need by themselves. HOST is a name, a glob or a @tag.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import click

from verifleet.cli import context
from verifleet.cli.options import json_option, location_options
from verifleet.errors import UsageError, suggestion
from verifleet.hosts import selection
from verifleet.lab import guests, kept, kvm, slots, storage, upkeep
from verifleet.lab.spec import SUITES, GuestSpec, KernelSpec
from verifleet.lab.watch import GuestLost, Watch
from verifleet.reports.page import Page
from verifleet.results.status import Status
from verifleet.results.text import plain
from verifleet.runs.threads import for_each

_hosts_argument = click.argument("patterns", metavar="[HOST]...", nargs=-1)


@click.group()
@location_options
def command() -> None:
    pass


@command.command()
@_hosts_argument
@click.option("--again", is_flag=True, help="Also those that are saved already, as after an upgrade.")
@location_options
def build(patterns: tuple[str, ...], again: bool) -> Status:
    """Fetch, boot and save guests, so that they start quickly and offline."""
    chosen = _chosen(patterns)
    if again:
        upkeep.forget_saved(chosen.values())
    return _for_each(chosen, lambda name, spec, watch: guests.build(spec, watch).kernel.label)


@command.command()
@_hosts_argument
@location_options
def up(patterns: tuple[str, ...]) -> Status:
    """Start guests that stay until `lab down`, to work in by hand."""
    chosen = _chosen(patterns)
    kept.require_room([spec for name, spec in chosen.items() if kept.find(name, spec) is None])
    return _for_each(chosen, lambda name, spec, watch: f"up on port {kept.up(name, spec, watch).port}")


@command.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("host")
@click.argument("words", metavar="[COMMAND]...", nargs=-1, type=click.UNPROCESSED)
@location_options
def ssh(host: str, words: tuple[str, ...]) -> int:
    """Open a shell, or run COMMAND, where HOST's verifiers run.

    It uses the guest that `run --keep-failed` or `lab up` left, or else a clean one that ends with the shell.
    """
    chosen = _chosen([host])
    if len(chosen) > 1:
        raise UsageError(f"{host!r} matches {len(chosen)} hosts", f"Name one, such as {next(iter(chosen))}.")
    [(name, spec)] = chosen.items()
    words = words[1:] if words[:1] == ("--",) else words
    with ExitStack() as stack:
        watch = _watch(name, threading.Event(), quiet=not sys.stderr.isatty())
        try:
            guest = kept.find(name, spec) or stack.enter_context(guests.running(spec, watch, idle=True))
        except GuestLost as lost:
            _print_lost(name, lost)
            return Status.NOT_PROVEN
        return subprocess.call(guest.shell(words, terminal=not words and sys.stdin.isatty()))


@command.command()
@json_option
@location_options
def status(as_json: bool) -> None:
    """Show which guests are saved, and which are up."""
    ready = {name: upkeep.readiness(spec) for name, spec in _configured().items()}
    running = kept.everyone()
    with storage.explained():
        accelerator = {True: "kvm", False: "emulation", None: "untried"}[kvm.remembered()]
        size, at_once = upkeep.size(storage.root()), slots.capacity()
    if as_json:
        context.print_json(
            {
                "cache": str(storage.root()),
                "cache_bytes": size,
                "accelerator": accelerator,
                "guests_at_once": at_once,
                "hosts": [{"host": name, **vars(state)} for name, state in ready.items()],
                "up": [
                    {
                        "host": one.name,
                        "address": f"{one.guest.user}@{one.guest.address}:{one.guest.port}",
                        "identity_file": str(one.guest.identity_file),
                        "known_hosts": str(one.guest.known_hosts),
                    }
                    for one in running
                ],
            }
        )
        return
    page = Page()
    page.table(
        (name, state.release or "not fetched", "saved" if state.saved else "not saved")
        for name, state in ready.items()
    )
    for one in running:
        page.line(
            f"{one.name} is up on {one.guest.address}:{one.guest.port}"
            + (", as a failure left it" if one.failed_at else "")
        )
    page.line(f"Accelerator: {accelerator}. Guests at once: {at_once}.")
    page.verbatim(f"Cache: {size // storage.MIB} MiB in {storage.root()}")


@command.command()
@_hosts_argument
@location_options
def down(patterns: tuple[str, ...]) -> None:
    """Stop guests that `lab up` or `run --keep-failed` left. By default, all of them."""
    running = kept.everyone()
    if patterns:
        # A guest may have outlived its entry in the configuration.
        names = {one.name for one in running}.intersection(patterns)
        if others := [pattern for pattern in patterns if pattern not in names]:
            names.update(_chosen(others))
        running = [one for one in running if one.name in names]
    for one in running:
        kept.down(one.guest)
        click.echo(f"{one.name}: stopped")
    if not running:
        click.echo("No such guest is up." if patterns else "No guest is up.")


@command.command()
@_hosts_argument
@location_options
def update(patterns: tuple[str, ...]) -> None:
    """Move each kernel series to its newest release in Debian's archive."""
    specs = _chosen(patterns).values()
    series = list(dict.fromkeys(spec.kernel_spec for spec in specs if spec.kernel in SUITES))
    if not series:
        raise UsageError(
            "These hosts follow no kernel series",
            "The lab notices by itself when a kernel of your own changes.",
        )

    def move(one: KernelSpec, stop: threading.Event) -> None:
        done = upkeep.update(one, _watch(str(one), stop))
        was = "unchanged" if done.before == done.after else f"was {done.before or 'not fetched'}"
        click.echo(plain(f"{done.series}: {done.after} ({was})"))

    for_each(series, move)


@command.command()
@click.option("--all", "everything", is_flag=True, help="Empty the cache, and forget the trial of KVM.")
@location_options
def prune(everything: bool) -> None:
    """Remove saved guests that this configuration does not use, and superseded kernels."""
    freed = upkeep.prune(_configured().values(), everything=everything)
    click.echo(f"Freed {freed // storage.MIB} MiB.")


def _configured() -> dict[str, GuestSpec]:
    return {name: host.guest for name, host in context.load_config().hosts.items() if host.guest}


def _chosen(patterns: Sequence[str]) -> dict[str, GuestSpec]:
    hosts = [host for host in context.load_config().hosts.values() if host.guest]
    if not hosts:
        raise UsageError("The configuration has no lab hosts", 'Add one with transport = "lab".')
    names = [host.name for host in hosts]
    wanted = set() if patterns else set(names)
    for pattern in patterns:
        if pattern.startswith("@"):
            selector = selection.Selector(pattern, tags=(pattern[1:],))
        else:
            selector = selection.Selector(pattern, names=(pattern,))
        if not (matched := {host.name for host in hosts if selector.admits(host.name, host.tags)}):
            hint = suggestion(pattern, names, "`verifleet lab status` lists them.")
            raise UsageError(f"{pattern!r} matches no lab host", hint)
        wanted |= matched
    return {host.name: host.guest for host in hosts if host.guest and host.name in wanted}


def _watch(name: str, stop: threading.Event, *, quiet: bool = False) -> Watch:
    began = time.monotonic()

    def say(step: str) -> None:
        if not quiet:
            click.echo(plain(f"[{time.monotonic() - began:4.0f} s] {name}: {step}"), err=True)

    return Watch(stop, say)


def _for_each(chosen: dict[str, GuestSpec], work: Callable[[str, GuestSpec, Watch], str]) -> Status:
    """One guest that does not boot holds up no other."""

    def attempt(name: str, stop: threading.Event) -> bool:
        try:
            click.echo(plain(f"{name}: {work(name, chosen[name], _watch(name, stop))}"))
        except GuestLost as lost:
            _print_lost(name, lost)
            return False
        return True

    return Status.GOOD if all(for_each(list(chosen), attempt)) else Status.NOT_PROVEN


def _print_lost(name: str, lost: GuestLost) -> None:
    lines = [f"{name}: {lost.cause}", *(f"    {line}" for line in lost.console.splitlines())]
    click.echo("\n".join(map(plain, lines)), err=True)
