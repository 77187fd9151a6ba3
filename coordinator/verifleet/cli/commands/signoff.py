"""Decide whether a build meets a release policy.

It exits 0 for ACCEPTED, 1 for REJECTED and 3 for NOT_PROVEN.
"""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from verifleet.api import deciding
from verifleet.cli import context
from verifleet.cli.options import artifact_option, checked_subject, json_option, location_options
from verifleet.errors import UsageError
from verifleet.reports.files import write_report
from verifleet.results.status import Status
from verifleet.signoff import bundle, signing

if TYPE_CHECKING:
    from verifleet.signoff.keys import PrivateKey

_FILE = click.Path(path_type=Path, dir_okay=False, readable=False)


@click.command()
@click.argument("policy", type=_FILE)
@click.option(
    "--subject",
    required=True,
    metavar="TEXT",
    callback=checked_subject,
    help="The build under test, as given to `run`.",
)
@artifact_option
@click.option("--run", "run_missing", is_flag=True, help="First collect or run the cells that are missing.")
@click.option("--bundle", "bundle_file", type=_FILE, metavar="FILE", help="Write the evidence, for `verify`.")
@click.option(
    "--attestation", type=_FILE, metavar="FILE", help="Write an in-toto statement about the artifacts."
)
@click.option(
    "--sign", "key", type=_FILE, metavar="KEY", help="Sign the bundle and the attestation with this key."
)
@click.option("--html", "html_file", type=_FILE, metavar="FILE", help="Write a page to print.")
@json_option
@location_options
def command(
    policy: Path,
    subject: str,
    paths: tuple[str, ...],
    run_missing: bool,
    bundle_file: Path | None,
    attestation: Path | None,
    key: Path | None,
    html_file: Path | None,
    as_json: bool,
) -> Status:
    if key and not (bundle_file or attestation):
        raise UsageError("--sign has no bundle to sign", "Add --bundle FILE or --attestation FILE.")
    if attestation and not key:
        raise UsageError("An attestation must be signed", "Add --sign KEY.")
    if key:
        signing.check_readable(key)
    private_key = _private_key(key) if key and attestation else None
    decision, program = deciding.signoff(
        context.project(),
        policy,
        subject,
        paths,
        run_missing=run_missing,
        to_attest=bool(attestation),
        outputs=[bundle_file, attestation, html_file],
        key=key,
    )
    if bundle_file:
        with private_key.for_ssh_keygen() if private_key else nullcontext(key) as ssh_key:
            write_report(bundle_file, bundle.write(decision, ssh_key))
    if attestation and private_key:
        from verifleet.signoff.attestation import write

        write_report(attestation, write(decision, private_key))
    if html_file:
        from verifleet.web.signoff import signoff_html

        write_report(html_file, signoff_html(decision, program))
    if as_json:
        from verifleet.reports.signoff.document import decision_document

        context.print_json(decision_document(decision, program))
    else:
        from verifleet.reports.page import Page
        from verifleet.reports.signoff.terminal import print_decision

        print_decision(Page(), decision, program)
    return decision.ruling.status


def _private_key(path: Path) -> "PrivateKey":
    from verifleet.signoff import keys

    def ask() -> str:
        if not sys.stdin.isatty():
            raise UsageError(
                f"{path} has a passphrase, and there is no terminal to ask for it", "Use a key without one."
            )
        return str(click.prompt(f"Passphrase for {path}", hide_input=True, err=True))

    return keys.read(path, ask)
