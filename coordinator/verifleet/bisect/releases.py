"""The history of Debian's kernels between two series or point releases."""

import re
from dataclasses import replace

from verifleet.bisect.history import History
from verifleet.errors import UsageError
from verifleet.lab import locks, storage
from verifleet.lab.kernels import debian, resolving
from verifleet.lab.spec import SUITES, KernelSpec
from verifleet.lab.watch import Watch


def history(like: KernelSpec, good: str, bad: str, watch: Watch) -> History:
    """Between two series lie the other series. Otherwise, every point release that the archive has."""
    ends = [replace(like, source=end) for end in (good, bad)]
    for option, end in zip(("--good", "--bad"), ends, strict=True):
        if not end.is_debians:
            raise UsageError(
                f"{option} {end.source!r} is no series and no point release",
                f"Write one such as 6.12.111, or one of {', '.join(SUITES)}. For commits, add --repo DIR.",
            )
    if good != bad and {good, bad} <= SUITES.keys():
        first, last = sorted(map(list(SUITES).index, (good, bad)))
        return History.line(good, bad, list(SUITES)[first : last + 1])
    with locks.in_use(watch):
        return History.line(good, bad, _point_releases(like, ends, watch))


def _point_releases(like: KernelSpec, ends: list[KernelSpec], watch: Watch) -> list[str]:
    names = {_version(end, watch): end.source for end in ends}
    if len(names) == 1:
        raise UsageError(
            f"{ends[0].source} and {ends[1].source} are the same release", "Name two that differ."
        )
    oldest, newest = sorted(names)
    series = {f"{major}.{minor}" for major, minor, _ in names}
    series.update(name for name in SUITES if name[0].isdigit() and oldest < _numbers(name) < newest)
    offered = {_numbers(release): release for release in debian.releases(like, series, watch)} | names
    return [offered[key] for key in sorted(offered) if oldest <= key <= newest]


def _version(kernel: KernelSpec, watch: Watch) -> tuple[int, ...]:
    """An end that the archive lacks is refused here. A series is the release that it stands at."""
    config = storage.recall(resolving.ensure(kernel, watch).path / "config")
    return _numbers(re.findall(r"[0-9]+\.[0-9]+\.[0-9]+", f"{kernel.source} {config}")[0])


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))
