"""Run verifiers on hosts and show the matrix.

VERIFIER is a name, a glob, SUITE/CASE, a script or a folder of scripts. By default, all run on all hosts.
"""

import click

from verifleet.api import running
from verifleet.cli import context
from verifleet.cli.options import (
    artifact_option,
    complete_verifiers,
    json_option,
    location_options,
    on_option,
    subject_option,
)
from verifleet.results.status import Status

_GIT_SKIPS = 125


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1, shell_complete=complete_verifiers)
@on_option
@subject_option
@artifact_option
@click.option("--kernel", metavar="SPEC", help="The chosen lab hosts boot this kernel instead of their own.")
@click.option("--keep-failed", is_flag=True, help="Leave each guest in which a cell failed, for `lab ssh`.")
@click.option(
    "--exit-for",
    type=click.Choice(["git-bisect"]),
    help="Exit as `git bisect run` expects: 125 for not proven, and 128, which stops it, for a usage error.",
)
@json_option
@location_options
def command(
    patterns: tuple[str, ...],
    on: tuple[str, ...],
    subject: str | None,
    paths: tuple[str, ...],
    kernel: str | None,
    keep_failed: bool,
    exit_for: str | None,
    as_json: bool,
) -> int:
    try:
        matrix = running.run(
            context.project(),
            patterns,
            on,
            subject=subject,
            paths=paths,
            kernel=kernel,
            keep_failed=keep_failed,
        )
    except running.Interrupted as interrupted:
        context.report_matrix(interrupted.matrix, as_json=as_json)
        raise
    status = context.report_matrix(matrix, as_json=as_json)
    return _GIT_SKIPS if exit_for and status is Status.NOT_PROVEN else status
