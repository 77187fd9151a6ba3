"""From what a host asks for to one kernel in the cache."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from verifleet.lab import cache, locks, storage
from verifleet.lab.kernels import building, debian, entries, unpacking
from verifleet.lab.spec import GIT, KernelSpec, repository_and_revision
from verifleet.lab.watch import LabError, Watch


def fixed(kernel: KernelSpec) -> KernelSpec:
    """With a commit in place of a branch, which may move. A revision that git refuses stays as it is."""
    if not kernel.is_from_git:
        return kernel
    try:
        commit = building.commit(kernel, Watch())
    except LabError:
        return kernel
    return replace(kernel, source=f"{GIT}{repository_and_revision(kernel.source)[0]}@{commit}")


def cached(kernel: KernelSpec) -> cache.Entry | None:
    if kernel.is_debians:
        return entries.named(storage.recall(note_of(kernel)))
    if kernel.is_from_git:
        return cache.lookup(entries.place(kernel, building.fingerprint(fixed(kernel))))
    return cache.lookup(entries.place(kernel, unpacking.fingerprint(Path(kernel.source))))


def ensure(kernel: KernelSpec, watch: Watch) -> cache.Entry:
    """A series stays at the release that it first resolved to, until `update`."""
    if kernel.is_debians:
        return cached(kernel) or update(kernel, watch, unless_cached=True)
    if kernel.is_from_git:
        kernel = fixed(kernel)
        return entries.ensure(
            kernel, building.fingerprint(kernel), partial(building.build, kernel, watch), watch
        )
    path = Path(kernel.source)
    fingerprint = unpacking.fingerprint(path)

    def unpack(tree: Path) -> None:
        unpacking.unpack(path, tree, watch)
        if unpacking.fingerprint(path) != fingerprint:
            raise LabError(f"{path} changed while it was being read", "Try again when its build has ended.")

    return entries.ensure(kernel, fingerprint, unpack, watch)


def pinned(kernel: KernelSpec, pin: str, watch: Watch) -> cache.Entry:
    """The very kernel that a run began with."""
    entry = entries.named(pin) or ensure(kernel, watch)
    if entry.path.name != pin:
        raise LabError(
            f"The kernel that this run began with has left the cache, and {kernel} has changed since",
            "Start a new run.",
        )
    return entry


def update(kernel: KernelSpec, watch: Watch, *, unless_cached: bool = False) -> cache.Entry:
    note = note_of(kernel)
    with locks.locked(f"series-{note.name}", watch, waiting=f"waiting for kernel {kernel}"):
        if unless_cached and (entry := cached(kernel)):
            return entry
        entry = debian.fetch(kernel, watch)
        storage.note(note, entry.path.name)
        return entry


def note_of(kernel: KernelSpec) -> Path:
    """The file that names the entry which one of Debian's kernels resolved to."""
    return storage.folder("series") / f"{kernel.source}-{kernel.arch}-{kernel.flavour}"
