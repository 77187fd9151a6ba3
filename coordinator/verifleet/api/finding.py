"""`probe`, `where` and `coverage`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifleet import inputs
from verifleet.api.project import Project
from verifleet.blobs.artifacts import read as read_artifacts
from verifleet.catalogue import lookup
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.reports import words
from verifleet.reports.documents import Document, cell_document, result_document
from verifleet.reports.where import ranking_document
from verifleet.results.status import Status
from verifleet.runs.probing import Probed
from verifleet.where import survey, trying
from verifleet.where.coverage import Coverage, assess
from verifleet.where.ranking import Question, Ranking, rank


@dataclass(frozen=True)
class Answers:
    hosts: Sequence[Probed]

    @property
    def status(self) -> Status:
        return Status.NOT_PROVEN if any(answer.problem for answer in self.hosts) else Status.GOOD

    def document(self) -> Document:
        return {
            "hosts": [{**vars(a), "problem": a.problem and result_document(a.problem)} for a in self.hosts]
        }


@dataclass(frozen=True)
class Found:
    ranking: Ranking
    search: trying.Search | None = None  # if hosts were to be tried

    @property
    def status(self) -> Status:
        if self.search:
            return self.search.status
        return Status.GOOD if self.ranking.qualifying else Status.NOT_PROVEN

    def document(self) -> Document:
        if not self.search:
            return ranking_document(self.ranking)
        cells = [{"run": m.run.id, **cell_document(cell)} for m in self.search.tried for cell in m.cells]
        return {**ranking_document(self.ranking), "cells": cells}


def probe(project: Project, on: Sequence[str]) -> Answers:
    config = project.config
    defined = (*config.definitions.commands, *config.definitions.profiles)
    targets = [replace(target, asked=defined) for target in selection.select(config.hosts, on)]
    with project.open_store() as store:
        return Answers(survey.remembered(store, targets))


def where(
    project: Project,
    pattern: str | None,
    needs: Sequence[str],
    on: Sequence[str],
    *,
    cached: bool,
    run: bool,
    lab: bool,
    subject: str | None,
    paths: Sequence[str],
) -> Found:
    if pattern is None and (run or not needs):
        raise UsageError(
            "No verifier is named", "Name one, or ask about facts alone with --needs and no --run."
        )
    if (subject is not None or paths) and not run:
        raise UsageError(
            f"{'--subject labels' if subject else '--artifact is sent with'} a run",
            "Add --run, or leave it out.",
        )
    if lab and not run:
        raise UsageError("--lab boots a guest to measure in", "Add --run, or leave it out.")
    config = project.config
    more = inputs.parse_conditions(needs, "--needs")
    verifier, glob = (None, None) if pattern is None else _only_verifier(config, pattern)
    question = Question.about(verifier, more) if verifier else Question("", more)
    targets = selection.select(config.hosts, on)
    with project.open_store() as store:
        artifacts = read_artifacts(paths, store.blobs)
        known = (survey.recall if cached else survey.probe)(store, targets, question.to_probe)
        if not verifier:
            return Found(rank(question, known))
        ranking = survey.ranking(store, verifier, glob, known, more)
        if not run:
            return Found(ranking)
        if lab:
            ranking = trying.with_lab_host(store, verifier, ranking, more, glob)
        search = trying.search(
            store, verifier, ranking, targets, more, subject, artifacts, glob, project.display
        )
    for attempt in search.unanswered:
        project.say(f"{attempt.host} has not answered for this subject: `verifleet resume {attempt.run}`.")
    return Found(search.ranking, search)


def coverage(project: Project, patterns: Sequence[str], on: Sequence[str]) -> Coverage:
    verifiers, globs = lookup.select_cases(project.config, patterns)
    targets = selection.select(project.config.hosts, on)
    with project.open_store() as store:
        known = survey.recall(store, targets, list({need for each in verifiers for need in each.needs}))
        rankings = survey.rankings(store, [each for each in verifiers if each.name not in globs], known)
        for suite in verifiers:
            for glob in globs.get(suite.name, ()):
                rankings += survey.rankings_of_cases(store, suite, glob, known, apart=True)
    return assess(list({ranking.question.name: ranking for ranking in rankings}.values()))


def _only_verifier(config: Config, pattern: str) -> tuple[Verifier, str | None]:
    """With the glob for its cases, if there is one."""
    verifiers, globs = lookup.select_cases(config, [pattern])
    if len(verifiers) > 1:
        matched = words.listing([verifier.name for verifier in verifiers])
        raise UsageError(f"{pattern!r} matches {matched}", "Name one, or use `verifleet coverage`.")
    return verifiers[0], globs[verifiers[0].name][0] if globs else None
