"""The `bisect` command for each regression whose kernel or subject changed."""

import re
import shlex
from collections.abc import Iterator, Sequence

from verifleet.changes.diff import Change, Diff, Kind
from verifleet.lab.spec import POINT_RELEASE, GuestSpec, repository_and_revision
from verifleet.nightly.settings import Settings
from verifleet.results.observation import Observation
from verifleet_agent.contract.placeholders import SUBJECT


def commands(diff: Diff, settings: Settings) -> tuple[str, ...]:
    """Words in capitals are for the user to fill in."""
    guests = {target.host.name: target.host.guest for target in settings.targets}
    regressions = [change for change in diff.changes if change.kind is Kind.REGRESSED and change.alarming]
    by_case = {(_suite_of_case(change), change.host) for change in regressions}
    lines = (
        shlex.join([*settings.program, "bisect", _argument(change, settings), *options])
        for change in regressions
        if change.before and change.after and change.key not in by_case
        for options in (
            *_of_kernel(change.before, change.after, guests.get(change.host), _uses(change.after, settings)),
            *_of_subject(change.before, change.after),
        )
    )
    return tuple(dict.fromkeys(lines))


def _suite_of_case(change: Change) -> str | None:
    return change.after.attempt.suite if change.after and not change.after.attempt.is_detail else None


def _argument(change: Change, settings: Settings) -> str:
    assert change.after
    name = change.after.attempt.suite or change.verifier
    case = change.verifier.removeprefix(name) if _suite_of_case(change) else ""
    return next((v.path for v in settings.verifiers if v.name == name and v.path), name) + case


def _uses(seen: Observation, settings: Settings) -> set[str]:
    """The placeholders of its verifier."""
    name = seen.attempt.suite or seen.attempt.verifier
    return {placeholder for v in settings.verifiers if v.name == name for placeholder in v.placeholders}


def _of_kernel(
    old: Observation, new: Observation, guest: GuestSpec | None, uses: set[str]
) -> Iterator[Sequence[str]]:
    """A kernel's bisection has no subject, and with --repo it can have no artifact."""
    if SUBJECT in uses:
        return
    on = ["--on", new.attempt.host if guest else "LAB_HOST"]
    # The lab ends the release of a kernel that it builds with the commit.
    commits = [re.search(r"-g([0-9a-f]{12})$", str(seen.facts.get("kernel.release"))) for seen in (old, new)]
    versions = [str(seen.facts.get("kernel.version")) for seen in (old, new)]
    if commits[0] and commits[1]:
        from_git = guest and guest.kernel_spec.is_from_git
        repository = str(repository_and_revision(guest.kernel)[0]) if guest and from_git else "DIR"
        if commits[0][1] != commits[1][1] and not uses:
            yield [*on, "--repo", repository, "--good", commits[0][1], "--bad", commits[1][1]]
    elif versions[0] != versions[1] and all(map(POINT_RELEASE.fullmatch, versions)):
        yield [*on, "--good", versions[0], "--bad", versions[1], *(_artifacts(new) if uses else ())]


def _of_subject(old: Observation, new: Observation) -> Iterator[Sequence[str]]:
    good, bad = old.run.subject, new.run.subject
    if good and bad and good != bad:
        ends = ["--repo", "DIR", "--good", good, "--bad", bad, "--build", "COMMAND"]
        yield ["--on", new.attempt.host, *ends, *_artifacts(new)]


def _artifacts(seen: Observation) -> list[str]:
    paths = [f"{each.name}=PATH" if each.named else "PATH" for each in seen.run.artifacts] or ["PATH"]
    return [word for path in paths for word in ("--artifact", path)]
