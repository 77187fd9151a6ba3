"""`signoff`."""

from collections.abc import Sequence
from pathlib import Path

from verifleet.api.project import Project
from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.errors import UsageError
from verifleet.reports.files import check_distinct
from verifleet.reports.signoff import wording
from verifleet.runs import build
from verifleet.signoff.decision import Decision
from verifleet.signoff.gathering import open_gate
from verifleet.store import Store


def signoff(
    project: Project,
    policy: Path,
    subject: str,
    paths: Sequence[str],
    *,
    run_missing: bool,
    to_attest: bool = False,
    outputs: Sequence[Path | None] = (),
    key: Path | None = None,
) -> tuple[Decision, list[str]]:
    """With the decision comes how a printed command must start. No `outputs` may be a file that is read."""
    config = project.config
    with project.open_store() as store:
        artifacts = read_artifacts(paths, store.blobs if run_missing else None)
        check_distinct(
            list(outputs),
            [policy, key, config.path, store.database.name, *(a.source.path for a in artifacts)],
        )
        gate = open_gate(policy, subject, config, store)
        named = [each.artifact for each in artifacts]
        if run_missing and named:  # a refused command must not spend the label
            build.check(store, gate.verifiers.values(), subject, named)
        if not store.subjects.bind(subject, named) and to_attest:
            raise UsageError(
                f"An attestation is about files, and {subject!r} is only a label", "Add --artifact PATH."
            )
        if run_missing:
            from verifleet.signoff.supply import supply

            if not supply(store, config, gate, project.display, artifacts):
                project.say("no configured host matches what is missing, so nothing was run")
        return gate.decide(store), _program(project, store)


def _program(project: Project, store: Store) -> list[str]:
    """It reaches the same hosts and database. A password is never printed."""
    program = [*wording.PROGRAM]
    if project.given_path:
        program += ["--config", project.given_path]
    if project.given_url:
        program += ["--db", project.given_url if store.database.is_sqlite else store.database.printable_url]
    return program
