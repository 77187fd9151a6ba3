"""Find the kernel or the commit that broke a verifier, or that fixed it.

Without --repo the ends are kernel series or point releases. With it they are commits: of Linux, or with
--artifact of any program. Give the same command again to resume. Exits 0 if the culprit is confirmed, else 3.
"""

import signal
from typing import NoReturn

import click

from verifleet.bisect import running
from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import (
    artifact_option,
    complete_verifiers,
    json_option,
    location_options,
    on_option,
)
from verifleet.cli.streams import say
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.lab.watch import Watch
from verifleet.reports import bisect as report
from verifleet.reports.page import Page
from verifleet.reports.words import listing
from verifleet.results.status import Status


@click.command()
@click.argument("pattern", metavar="VERIFIER", shell_complete=complete_verifiers)
@on_option
@click.option("--good", required=True, metavar="REV", help="Where the verifier passes.")
@click.option(
    "--bad", required=True, metavar="REV", help="Where it fails. If this is the older, the fix is sought."
)
@click.option("--repo", metavar="DIR", help="The git repository that has both. It is only read.")
@click.option(
    "--build", metavar="COMMAND", help="A shell command that makes the artifacts in a fresh checkout."
)
@artifact_option
@json_option
@location_options
def command(
    pattern: str,
    on: tuple[str, ...],
    good: str,
    bad: str,
    repo: str | None,
    build: str | None,
    paths: tuple[str, ...],
    as_json: bool,
) -> Status:
    config = context.load_config()
    verifiers, globs = lookup.select_cases(config, [pattern])
    targets = selection.without_runners(selection.select(config.hosts, on), "bisect")
    for noun, names, hint in (
        ("verifier", [verifier.name for verifier in verifiers], "Name one."),
        ("host", [target.host.name for target in targets], "Choose one with --on."),
    ):
        if names[1:]:
            raise UsageError(f"A bisection takes one {noun}, and there are {listing(names)}", hint)
    asked = running.Bisection(verifiers[0], globs, targets[0], good, bad, repo, build, paths)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_once)
    try:
        found, titles = running.run(asked, Watch(say=say), lambda *step: say(report.step_line(*step)))
    except KeyboardInterrupt:
        say("the runs so far are kept: give the same command to go on")
        raise
    document = report.conclusion_document(found, titles)
    if as_json:
        context.print_json(document)
    else:
        report.print_conclusion(Page(), found, titles)
    name = "/".join([asked.verifier.name, *globs.get(asked.verifier.name, ())])
    context.keep_for_the_pages("bisect", document, (name, asked.target.host.name))
    return Status.GOOD if found.confirmed else Status.NOT_PROVEN


def _interrupt_once(number: int, frame: object) -> NoReturn:
    """A second Ctrl-C ends the process at once. Raised while Python cleans up, it would print a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt
