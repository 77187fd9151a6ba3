"""Builds a revision, and runs the verifier on it."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

from verifleet.bisect.repository import Repository
from verifleet.bisect.symptoms import Outcome, outcome_of
from verifleet.blobs import artifacts
from verifleet.catalogue.verifier import Verifier
from verifleet.hosts import selection
from verifleet.hosts.selection import Target
from verifleet.lab import locks, programs, storage
from verifleet.lab.kernels import resolving
from verifleet.lab.watch import LabError, Watch
from verifleet.runs import cases, dispatch
from verifleet.store import Store, throwaway


@dataclass(frozen=True)
class Build:
    """How one revision differs from the others in a run."""

    target: Target
    subject: str | None = None
    paths: Sequence[str] = ()  # as for --artifact


Builder = Callable[[str], Build | str]  # or why the revision has no build


def kernels(target: Target, source: Callable[[str], str], paths: Sequence[str], watch: Watch) -> Builder:
    def build(revision: str) -> Build | str:
        [booting] = selection.in_the_lab([target], source(revision), keep_failed=False)
        assert booting.host.guest
        try:
            with locks.in_use(watch):
                resolving.ensure(booting.host.guest.kernel_spec, watch)
        except LabError as error:
            return str(error)
        return Build(booting, paths=paths)

    return build


def programs_in(
    clone: Repository, command: str | None, paths: Sequence[str], target: Target, logs: Path
) -> Builder:
    """`paths` are as for --artifact, and lie in the clone."""

    def build(commit: str) -> Build | str:
        clone.check_out(commit)
        if command:
            log = logs / f"{commit[:12]}.log"
            log.unlink(missing_ok=True)
            argv, env = ["sh", "-c", command], programs.outside_git()
            done = programs.attempt(argv, Watch(), cwd=clone.path, env=env, output=log, errors_too=True)
            if done.returncode:
                last = storage.recall(log).strip().rpartition("\n")[2][:200] or "it said nothing"
                return f"the build exited {done.returncode} ({last}); its log is {log}"
            log.unlink()
        for path in (artifacts.split(argument)[1] for argument in paths):
            if not path.exists():
                return f"the build left no {os.path.relpath(path, clone.path)} below the repository's top"
        return Build(target, commit, paths)

    return build


class RevisionTester(AbstractContextManager["RevisionTester"]):
    """Keeps the last revision that it built, for further runs of it."""

    def __init__(self, verifier: Verifier, globs: cases.Globs, builder: Builder) -> None:
        self._verifier, self._globs, self._builder = verifier, globs, builder
        self._holding = ExitStack()
        self._held: tuple[str, Callable[[], Outcome]] | None = None

    def measure(self, revision: str) -> Outcome:
        if not self._held or self._held[0] != revision:
            self._holding.close()
            if isinstance(build := self._builder(revision), str):
                self._held = None
                return Outcome(words=build, is_final=True)
            self._held = revision, self._runner(self._holding.enter_context(throwaway()), build)
        return self._held[1]()

    def _runner(self, store: Store, build: Build) -> Callable[[], Outcome]:
        given = artifacts.read(build.paths, store.blobs)

        def run() -> Outcome:
            number = dispatch.run(
                store, [self._verifier], [build.target], subject=build.subject, artifacts=given
            )
            return outcome_of(cases.narrowed(store.outcome_of(number), self._globs))

        return run

    def __exit__(self, *details: object) -> None:
        self._holding.close()
