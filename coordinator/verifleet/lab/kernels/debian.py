"""Debian's kernels: the current one of a series, or a point release from whichever suite has it."""

import re
from collections.abc import Iterable
from contextlib import suppress

from verifleet.lab import archive, cache
from verifleet.lab.kernels import entries, unpacking
from verifleet.lab.spec import SUITES, KernelSpec
from verifleet.lab.watch import LabError, Watch

_ENDINGS = {"cloud": "cloud-{arch}", "generic": "{arch}", "rt": "rt-{arch}", "16k": "{arch}-16k"}
_RELEASES = [suite for suite in SUITES.values() if "-" not in suite]  # oldest first


def fetch(kernel: KernelSpec, watch: Watch) -> cache.Entry:
    return _current(kernel, watch) if kernel.source in SUITES else _point_release(kernel, watch)


def releases(like: KernelSpec, series: Iterable[str], watch: Watch) -> set[str]:
    """Every point release in the suites that carry these series, of that architecture and flavour."""
    found: set[str] = set()
    for name in sorted({name for each in series for name in _suites_of(each)}):
        watch.say(f"listing the kernels of Debian {name}")
        with suppress(archive.SuiteGone), archive.suite(name, like.arch, watch) as suite:
            found.update(_offered(like, suite))
    return found


def _current(kernel: KernelSpec, watch: Watch) -> cache.Entry:
    name, package = SUITES[kernel.source], f"linux-image-{_ending(kernel)}"
    watch.say(f"looking up kernel {kernel} in Debian {name}")
    with archive.suite(name, kernel.arch, watch) as suite:
        if package not in suite.names(package):
            raise LabError(f"Debian {name} has no {package}", "Choose another series or flavour.")
        return _entry(kernel, suite, package, watch)


def _point_release(kernel: KernelSpec, watch: Watch) -> cache.Entry:
    series = kernel.source.rpartition(".")[0]
    searched: list[str] = []
    others: set[str] = set()
    for name in _suites_of(series):
        watch.say(f"looking up kernel {kernel} in Debian {name}")
        with suppress(archive.SuiteGone), archive.suite(name, kernel.arch, watch) as suite:
            offered = _offered(kernel, suite)
            if kernel.source in offered:
                return _entry(kernel, suite, offered[kernel.source], watch)
            searched.append(name)
            others.update(offered)
    if not searched:
        with archive.suite(_suites_of(series)[0], kernel.arch, watch):  # which says what to do
            pass
    near = {release for release in others if release.startswith(f"{series}.")} or others
    listing = ", ".join(sorted(near, key=lambda release: [int(part) for part in release.split(".")]))
    raise LabError(
        f"Debian has no kernel {kernel} in {', '.join(searched)}",
        f"Choose from {listing or ', '.join(SUITES)}, or give the kernel's packages.",
    )


def _suites_of(series: str) -> list[str]:
    """A release's kernel is also carried back to the release before it."""
    if series not in SUITES:
        return [f"{release}-backports" for release in reversed(_RELEASES)]
    own = SUITES[series]
    before = _RELEASES[: _RELEASES.index(own)][-1:]
    return [
        *(own + pocket for pocket in ("", "-security", "-updates", "-proposed-updates")),
        *(release + pocket for release in before for pocket in ("-security", "-backports")),
    ]


def _offered(kernel: KernelSpec, suite: archive.Suite) -> dict[str, str]:
    """Packages by upstream release, which only their version gives: 6.1.176 is linux-image-6.1.0-50."""
    pattern = re.compile(rf"linux-image-[0-9](?:[^-]|-[0-9])*-{_ending(kernel)}")
    versions = suite.field("Version", sorted(filter(pattern.fullmatch, suite.names("linux-image-"))))
    releases = ((re.match(r"[0-9]+\.[0-9]+\.[0-9]+", version), name) for name, version in versions.items())
    return {release[0]: name for release, name in releases if release}


def _ending(kernel: KernelSpec) -> str:
    return _ENDINGS[kernel.flavour].format(arch=kernel.arch)


def _entry(kernel: KernelSpec, suite: archive.Suite, package: str, watch: Watch) -> cache.Entry:
    """Of one package, or of several where Debian splits the kernel."""
    packages = [name for name in suite.dependencies(package) if re.match(r"linux-[a-z]+-[0-9]", name)]
    checksums = list(suite.field("SHA256", packages).values())
    return entries.ensure(
        kernel, checksums, lambda tree: unpacking.extract(suite.download(packages), tree, watch), watch
    )
