"""`run`."""

from collections.abc import Sequence
from contextlib import closing

from verifleet.api.project import Project
from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.catalogue import lookup
from verifleet.errors import RunInterrupted
from verifleet.hosts import selection
from verifleet.reports import words
from verifleet.results.matrix import Matrix
from verifleet.runs import cases
from verifleet.runs.head_start import HeadStart
from verifleet_agent.contract.verdicts import Verdict


class Interrupted(RunInterrupted):
    def __init__(self, matrix: Matrix) -> None:
        super().__init__(matrix.run.id)
        self.matrix = matrix


def run(
    project: Project,
    patterns: Sequence[str],
    on: Sequence[str],
    *,
    subject: str | None,
    paths: Sequence[str],
    kernel: str | None,
    keep_failed: bool = False,
) -> Matrix:
    verifiers, globs = lookup.select_cases(project.config, patterns)
    targets = selection.in_the_lab(
        selection.select(project.config.hosts, on), kernel, keep_failed=keep_failed
    )
    with closing(HeadStart(target.host for target in targets)) as early, project.open_store() as store:
        from verifleet.runs import dispatch  # it imports the store, which is what the logins overlap

        artifacts = read_artifacts(paths, store.blobs)
        try:
            with project.display(len(verifiers) * len(targets)) as progress:
                run = dispatch.run(
                    store,
                    verifiers,
                    targets,
                    subject=subject,
                    artifacts=artifacts,
                    progress=progress,
                    head_start=early,
                )
        except RunInterrupted as interrupted:
            raise Interrupted(store.results.matrix(interrupted.run)) from None
        whole = store.outcome_of(run)
    if not globs:
        return whole
    part = cases.narrowed(whole, globs)
    if others := len(_failed_cases(whole) - _failed_cases(part)):
        project.say(f"{words.count(others, 'other case')} failed: `verifleet matrix {run}` shows them all.")
    return part


def _failed_cases(matrix: Matrix) -> set[str]:
    return {cell.verifier for cell in matrix.cells if cell.shown.suite and cell.verdict is Verdict.FAIL}
