"""Carries out a bisection: it lists the revisions, measures them, and keeps the runs for resuming."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from verifleet.bisect import measuring, releases
from verifleet.bisect.history import History
from verifleet.bisect.journal import Journal
from verifleet.bisect.measuring import Builder, RevisionTester
from verifleet.bisect.repository import Repository
from verifleet.bisect.search import Conclusion, CulpritSearch, Mark, Step, WrongEnd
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
class Bisection:
    verifier: Verifier
    globs: Globs
    target: Target
    good: str
    bad: str
    repo: str | None = None
    build: str | None = None
    paths: Sequence[str] = ()  # as for --artifact


@dataclass(frozen=True)
class _Revisions:
    """What is searched: packaged kernels, or commits."""

    history: History
    builder: Builder
    revert: Callable[[str], str | None] | None = None
    title: Callable[[str], str] = lambda revision: ""
    identity: Sequence[object] = ()  # whatever else the runs depend on


def run(
    bisection: Bisection, watch: Watch, tell: Callable[[Step, int | None], None]
) -> tuple[Conclusion, Mapping[str, str]]:
    """With the conclusion come the titles of its candidates."""
    with storage.explained(), _revisions(bisection, watch) as revisions:
        history, host = revisions.history, bisection.target.host
        asked = bisection.verifier.digest, bisection.globs, repr(host), bisection.build, bisection.paths
        journal = Journal(_state() / cache.key(*asked, history.good, history.bad, *revisions.identity))
        if earlier := journal.read():
            watch.say(f"going on from {sum(map(len, earlier.values()))} runs that were made before")
        with RevisionTester(bisection.verifier, bisection.globs, revisions.builder) as tester:

            def measure(revision: str) -> Outcome:
                outcome = tester.measure(revision)
                journal.add(revision, outcome)
                return outcome

            try:
                conclusion = CulpritSearch(history, measure, revisions.revert, earlier, tell).run()
            except WrongEnd as wrong:
                journal.end()
                raise _refusal(bisection, wrong.step, is_good=wrong.step.revision == history.good) from None
        journal.end()
        return conclusion, {revision: revisions.title(revision) for revision in conclusion.candidates}


@contextmanager
def _revisions(bisection: Bisection, watch: Watch) -> Iterator[_Revisions]:
    target, guest = bisection.target, bisection.target.host.guest
    if bisection.build is not None and not (bisection.repo and bisection.paths):
        raise UsageError(
            "--build needs --repo and --artifact", "Name the repository, and what the build makes."
        )
    if not guest and not (bisection.repo and bisection.paths):
        raise UsageError(
            f"Only a lab host can boot other kernels, and {target.host.name} is none",
            "Choose one with --on. For a program, add --repo, --build and --artifact.",
        )
    if not bisection.repo:
        assert guest
        digests = [given.artifact.sha256 for given in artifacts.read(bisection.paths)]
        history = releases.history(guest.kernel_spec, bisection.good.strip(), bisection.bad.strip(), watch)
        yield _Revisions(history, measuring.kernels(target, str, bisection.paths, watch), identity=digests)
        return
    repository = Repository.around(bisection.repo)
    history = repository.history(bisection.good.strip(), bisection.bad.strip())
    with repository.clone(watch) as clone:
        if bisection.paths:
            paths = [_in_clone(argument, repository, clone) for argument in bisection.paths]
            builder = measuring.programs_in(clone, bisection.build, paths, target, _state())
        else:
            builder = measuring.kernels(target, lambda commit: f"{GIT}{clone.path}@{commit}", (), watch)
        yield _Revisions(history, builder, lambda culprit: clone.without(culprit, history.newer), clone.title)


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


def _refusal(bisection: Bisection, step: Step, *, is_good: bool) -> UsageError:
    end = f"--good {bisection.good}" if is_good else f"--bad {bisection.bad}"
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
