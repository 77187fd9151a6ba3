"""Verifleet from Python. Each method does what the command of its name does."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from verifleet.api import answers, comparing, deciding, finding, running
from verifleet.api.project import Project
from verifleet.errors import UsageError
from verifleet.reports.changes import diff_document
from verifleet.reports.documents import matrix_document
from verifleet.reports.signoff.document import decision_document
from verifleet.results.subjects import canonical

File = str | os.PathLike[str]
Many = File | Iterable[File]


class Fleet:
    """`config` and `db` are `--config` and `--db`. The configuration is read anew for each call."""

    def __init__(self, config: File | None = None, *, db: str | None = None) -> None:
        self._config = None if config is None else os.path.abspath(config)
        self._db = db

    def run(
        self,
        verifiers: Many | None = None,
        *,
        on: Many | None = None,
        subject: str | None = None,
        artifacts: Many = (),
        kernel: str | None = None,
    ) -> answers.Matrix:
        matrix = running.run(
            self._project(),
            _choice(verifiers, "verifiers"),
            _choice(on, "on"),
            subject=None if subject is None else _label(subject),
            paths=_words(artifacts),
            kernel=kernel,
        )
        return answers.Matrix.of(matrix_document(matrix), matrix.status)

    def probe(self, *, on: Many | None = None) -> answers.Probes:
        found = finding.probe(self._project(), _choice(on, "on"))
        return answers.Probes.of(found.document(), found.status)

    def where(
        self,
        verifier: File | None = None,
        *,
        needs: str | Iterable[str] = (),
        on: Many | None = None,
        cached: bool = False,
        run: bool = False,
        lab: bool = False,
        subject: str | None = None,
        artifacts: Many = (),
    ) -> answers.Ranking:
        found = finding.where(
            self._project(),
            None if verifier is None else os.fspath(verifier),
            _words(needs),
            _choice(on, "on"),
            cached=cached,
            run=run,
            lab=lab,
            subject=None if subject is None else _label(subject),
            paths=_words(artifacts),
        )
        return answers.Ranking.of(found.document(), found.status)

    def diff(
        self, *runs: int, subjects: tuple[str, str] | None = None, waivers: File | None = None
    ) -> answers.Diff:
        if subjects is not None and (isinstance(subjects, str) or len(subjects) != 2):
            raise UsageError("`subjects` is not a pair of labels", "Give the old one and the new one.")
        if not all(isinstance(run, int) for run in runs):
            raise UsageError("A run is given by its number", "For two builds, give `subjects`.")
        labels = subjects and (_label(subjects[0]), _label(subjects[1]))
        diff = comparing.diff(self._project(), runs, labels, None if waivers is None else Path(waivers))
        return answers.Diff.of(diff_document(diff), diff.status)

    def signoff(
        self, policy: File, *, subject: str, artifacts: Many = (), run: bool = False
    ) -> answers.Decision:
        decision, program = deciding.signoff(
            self._project(), Path(policy), _label(subject), _words(artifacts), run_missing=run
        )
        return answers.Decision.of(decision_document(decision, program), decision.ruling.status)

    def _project(self) -> Project:
        return Project(self._config, self._db, logging.getLogger("verifleet").warning)


def _words(given: Many) -> list[str]:
    return [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]


def _choice(given: Many | None, name: str) -> list[str]:
    """A list that a program's filter left empty must not come to mean everything."""
    if given is None:
        return []
    if words := _words(given):
        return words
    raise UsageError(f"`{name}` is empty", "Name at least one, or leave it out to choose all.")


def _label(subject: str) -> str:
    if label := canonical(subject):
        return label
    raise UsageError("The subject is empty", "Name the build under test.")
