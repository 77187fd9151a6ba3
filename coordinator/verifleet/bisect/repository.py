"""The user's repository, which is only read, and a clone of it in which commits are built and reverted."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from verifleet.bisect.history import History
from verifleet.errors import UsageError, VerifleetError
from verifleet.lab import cache, locks, programs, storage
from verifleet.lab.watch import Watch

# The user's hooks do not run, and a revert has the same id each time, so that its runs are found on resuming.
_SETTINGS = ("core.hooksPath=/dev/null", "commit.gpgSign=false", "rerere.enabled=false", "gc.auto=0")
_AUTHOR = {"NAME": "Verifleet", "EMAIL": "verifleet@localhost", "DATE": "2000-01-01T00:00:00Z"}


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def around(cls, given: str) -> "Repository":
        folder = cls(Path(os.path.abspath(os.path.expanduser(given))))
        if (found := folder._attempt("rev-parse", "--show-cdup")).returncode:
            why = found.stderr.strip().partition("\n")[0]
            raise UsageError(f"--repo {given} is no git repository ({why})", "Name a clone on this machine.")
        return cls((folder.path / found.stdout.strip()).resolve())

    def history(self, good: str, bad: str) -> History:
        ends = self._commit("--good", good), self._commit("--bad", bad)
        if ends[0] == ends[1]:
            raise UsageError(f"{good} and {bad} are the same commit", "Name two that differ.")
        if self._attempt("merge-base", *ends).returncode:
            raise UsageError(
                f"{good} and {bad} have no commit in common", "If the clone is shallow, deepen it."
            )
        listed = self._between(*ends) or self._between(*reversed(ends))
        return History(*ends, {commit: parents for commit, *parents in map(str.split, listed)})

    def title(self, commit: str) -> str:
        return self._git("log", "-1", "--no-show-signature", "--format=%s", commit).strip()

    @contextmanager
    def clone(self, watch: Watch) -> Iterator["Repository"]:
        """Always in one place for one repository, where ccache and the lab's builds know it."""
        name = f"bisect-{cache.key(str(self.path))}"
        clone = Repository(storage.folder("bisect") / name)
        with locks.locked(name, watch, waiting=f"waiting for another bisection of {self.path}"):
            clone._remove()
            try:
                self._git("clone", "--quiet", "--shared", "--no-checkout", str(self.path), str(clone.path))
                yield clone
            finally:
                clone._remove()

    def check_out(self, commit: str) -> None:
        """With nothing left of an earlier build, which could pass for this commit's."""
        self._open_folders()
        self._attempt("submodule", "deinit", "--all", "--force")  # which `clean` would not enter
        self._git("checkout", "--quiet", "--force", "--detach", commit)
        self._git("clean", "--quiet", "-ffdx")

    def without(self, commit: str, tip: str) -> str | None:
        """A new commit on the tip that reverts it. None if that does not apply."""
        self.check_out(tip)
        if self._attempt("revert", "--no-edit", "--mainline=1", commit).returncode:
            return None
        return self._git("rev-parse", "HEAD").strip()

    def _remove(self) -> None:
        self._open_folders()
        storage.remove(self.path)

    def _open_folders(self) -> None:
        """Go and Bazel leave folders that even their owner may not write to."""
        closed = ["find", str(self.path), "-type", "d", "!", "-perm", "-u=rwx"]
        programs.attempt([*closed, "-exec", "chmod", "u+rwx", "{}", ";"], Watch())

    def _between(self, older: str, newer: str) -> list[str]:
        return self._git(
            "rev-list", "--parents", "--topo-order", "--reverse", newer, f"^{older}"
        ).splitlines()

    def _commit(self, option: str, revision: str) -> str:
        found = self._attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        if found.returncode:
            raise UsageError(
                f"{option}: {self.path} has no commit {revision!r}", "Fetch it, or name another."
            )
        return found.stdout.strip()

    def _git(self, *words: str) -> str:
        if (done := self._attempt(*words)).returncode:
            why = done.stderr.strip().partition("\n")[0]
            raise VerifleetError(
                f"git {words[0]} failed in {self.path}: {why}",
                "Check the repository. It must have every commit's files, which a partial clone lacks.",
            )
        return done.stdout

    def _attempt(self, *words: str) -> subprocess.CompletedProcess[str]:
        author = {
            f"GIT_{who}_{key}": text for who in ("AUTHOR", "COMMITTER") for key, text in _AUTHOR.items()
        }
        argv = ["git", "-C", str(self.path), *(word for pair in _SETTINGS for word in ("-c", pair)), *words]
        return programs.attempt(argv, Watch(), env=programs.outside_git() | author)
