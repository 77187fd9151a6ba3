"""What `bisect` was asked, and the search that answers it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from verifleet.bisect import bench, releases
from verifleet.bisect.bench import Bench, Builder
from verifleet.bisect.history import History
from verifleet.bisect.journal import Journal
from verifleet.bisect.repository import Repository
from verifleet.bisect.search import Finding, Mark, SameEnds, Search, Step
from verifleet.bisect.symptoms import Outcome
from verifleet.blobs import artifacts
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError
from verifleet.hosts.selection import Target
from verifleet.lab import cache, storage
from verifleet.lab.spec import GIT
from verifleet.lab.watch import Watch
from verifleet.runs.cases import Globs


@dataclass(frozen=True)
class Question:
    verifier: Verifier
    globs: Globs
    target: Target
    good: str
    bad: str
    repo: str | None = None
    build: str | None = None
    paths: Sequence[str] = ()  # as for --artifact


@dataclass(frozen=True)
class _Ground:
    """What is searched: packaged kernels, or commits."""

    history: History
    builder: Builder
    revert: Callable[[str], str | None] = lambda culprit: None
    title: Callable[[str], str] = lambda revision: ""
    identity: Sequence[object] = field(default=())  # whatever else the runs depend on


def answer(
    question: Question, watch: Watch, tell: Callable[[Step, int | None], None]
) -> tuple[Finding, Mapping[str, str]]:
    """With the finding come the titles of its candidates."""
    with storage.explained(), _ground(question, watch) as ground:
        history, host = ground.history, question.target.host
        asked = question.verifier.digest, question.globs, repr(host), question.build, question.paths
        journal = Journal(_state() / cache.key(*asked, history.good, history.bad, *ground.identity))
        if earlier := journal.read():
            watch.say(f"going on from {sum(map(len, earlier.values()))} runs that were made before")
        with Bench(question.verifier, question.globs, ground.builder) as at_work:

            def measure(revision: str) -> Outcome:
                outcome = at_work.measure(revision)
                journal.add(revision, outcome)
                return outcome

            try:
                finding = Search(history, measure, ground.revert, earlier, tell).run()
            except SameEnds as same:
                journal.end()
                raise _refusal(question, same.step, is_good=same.step.revision == history.good) from None
        journal.end()
        return finding, {revision: ground.title(revision) for revision in finding.candidates}


@contextmanager
def _ground(question: Question, watch: Watch) -> Iterator[_Ground]:
    target, guest = question.target, question.target.host.guest
    if question.build is not None and not (question.repo and question.paths):
        raise UsageError(
            "--build needs --repo and --artifact", "Name the repository, and what the build makes."
        )
    if not guest and not (question.repo and question.paths):
        raise UsageError(
            f"Only a lab host can boot other kernels, and {target.host.name} is none",
            "Choose one with --on. For a program, add --repo, --build and --artifact.",
        )
    if not question.repo:
        assert guest
        digests = [given.artifact.sha256 for given in artifacts.read(question.paths)]
        history = releases.history(guest.kernel_spec, question.good.strip(), question.bad.strip(), watch)
        yield _Ground(history, bench.kernels(target, str, question.paths, watch), identity=digests)
        return
    repository = Repository.around(question.repo)
    history = repository.history(question.good.strip(), question.bad.strip())
    with repository.clone(watch) as clone:
        if question.paths:
            paths = [_in_clone(argument, repository, clone) for argument in question.paths]
            builder = bench.programs_in(clone, question.build, paths, target, _state())
        else:
            builder = bench.kernels(target, lambda commit: f"{GIT}{clone.path}@{commit}", (), watch)
        yield _Ground(history, builder, lambda culprit: clone.without(culprit, history.newer), clone.title)


def _in_clone(argument: str, repository: Repository, clone: Repository) -> str:
    name, path = artifacts.split(argument)
    path = Path(os.path.normpath(repository.path / path))
    if not path.is_relative_to(repository.path):
        raise UsageError(
            f"--artifact {argument} is outside {repository.path}, so it would be the same for every commit",
            "Give the path that the build makes, from the repository's top.",
        )
    return f"{f'{name}=' if name else ''}{clone.path / path.relative_to(repository.path)}"


def _state() -> Path:
    return platformdirs.user_state_path("verifleet/bisect", ensure_exists=True)


def _refusal(question: Question, step: Step, *, is_good: bool) -> UsageError:
    end = f"--good {question.good}" if is_good else f"--bad {question.bad}"
    if step.mark is Mark.BAD:
        return UsageError(
            f"The ends do not differ: {end} fails in the same way ({step.words})", "Choose another good end."
        )
    if step.passed == step.runs:
        return UsageError(
            f"The bad end does not fail: {end} passed {step.runs} times",
            "Check the verifier and the host, and that the ends are not the wrong way round.",
        )
    lack = "pass" if is_good else "fail in one way twice"
    return UsageError(f"{end} does not {lack}: {step.words}", "Mend that, or choose another end.")
