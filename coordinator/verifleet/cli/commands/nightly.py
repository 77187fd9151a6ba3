"""Run the configured set, compare it with the last results, and report. For a timer.

It repeats new failures, writes the reports, prunes old output and posts what changed, as [nightly] in the
configuration says. It exits 1 for a FAIL or a loss that is not waived, and otherwise as `run` does.
"""

import click

from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.cli import context
from verifleet.cli.options import artifact_option, json_option, location_options, subject_option
from verifleet.errors import UsageError
from verifleet.nightly import night, settings
from verifleet.nightly.report import findings_document, print_findings
from verifleet.reports import words
from verifleet.reports.page import Page
from verifleet.reports.progress import live_progress
from verifleet.results.status import Status


@click.command()
@subject_option
@artifact_option
@json_option
@location_options
def command(subject: str | None, paths: tuple[str, ...], as_json: bool) -> Status:
    config = context.load_config()
    chosen = settings.read(config, subject)
    with (
        night.alone(chosen.reports),
        context.open_store(config) as store,
        live_progress(len(chosen.verifiers) * len(chosen.targets)) as progress,
    ):
        done = night.run(store, chosen, subject, progress, read_artifacts(paths, store.blobs))
    if as_json:
        webhook = {"posted": done.posted, "unsent": done.unsent, "problem": done.webhook_problem}
        chores = {
            "reports": str(done.reports.folder),
            "pruned": done.pruned,
            "webhook": chosen.webhook and webhook,
        }
        context.print_json({**findings_document(done.findings), **chores})
    else:
        page = Page()
        print_findings(page, done.findings)
        page.line()
        page.verbatim(f"Reports: {done.reports.folder}")
        if done.pruned:
            page.line(f"Pruned the output of {words.count(done.pruned, 'attempt')}.")
        if done.posted:
            page.line(f"Posted {words.count(done.posted, 'message')} to the webhook.")
    if done.webhook_problem:
        click.echo(
            f"verifleet: the webhook failed: {done.webhook_problem}. "
            f"The next nightly will try again to post {words.count(done.unsent, 'message')}.",
            err=True,
        )
    if done.reports.problems:
        raise UsageError(
            "; ".join(done.reports.problems),
            "The run is stored, and `verifleet export` can write it. "
            f"The other reports are in {done.reports.folder}.",
        )
    return done.findings.status
