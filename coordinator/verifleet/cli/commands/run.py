"""Run verifiers on hosts and show the matrix.

VERIFIER is a name, a glob, a script file or a folder of scripts. By default, all are run on all hosts.
"""

import click

from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.catalogue import lookup
from verifleet.cli import context
from verifleet.cli.options import (
    artifact_option,
    complete_verifiers,
    json_option,
    location_options,
    on_option,
    subject_option,
)
from verifleet.hosts import selection
from verifleet.reports.progress import live_progress
from verifleet.results.status import Status
from verifleet.runs import dispatch


@click.command()
@click.argument("patterns", metavar="[VERIFIER]...", nargs=-1, shell_complete=complete_verifiers)
@on_option
@subject_option
@artifact_option
@click.option("--kernel", metavar="SPEC", help="The chosen lab hosts boot this kernel instead of their own.")
@click.option("--keep-failed", is_flag=True, help="Leave each guest in which a cell failed, for `lab ssh`.")
@json_option
@location_options
def command(
    patterns: tuple[str, ...],
    on: tuple[str, ...],
    subject: str | None,
    paths: tuple[str, ...],
    kernel: str | None,
    keep_failed: bool,
    as_json: bool,
) -> Status:
    config = context.load_config()
    verifiers = lookup.select(config, patterns)
    targets = selection.in_the_lab(selection.select(config.hosts, on), kernel, keep_failed=keep_failed)
    with context.open_store(config) as store:
        artifacts = read_artifacts(paths, store.blobs)
        try:
            with live_progress(len(verifiers) * len(targets)) as progress:
                run = dispatch.run(
                    store, verifiers, targets, subject=subject, artifacts=artifacts, progress=progress
                )
        except dispatch.RunInterrupted as interrupted:
            context.report_matrix(store.results.matrix(interrupted.run), as_json=as_json)
            raise
        return context.report_matrix(store.results.matrix(run), as_json=as_json)
