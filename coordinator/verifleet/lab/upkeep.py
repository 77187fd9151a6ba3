"""Looking after the cache: what is ready, newer kernels, and what can go."""

import fcntl
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from verifleet.lab import cache, image, kvm, layers, locks, saved, storage, workdirs
from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.kernels import building, entries, resolving
from verifleet.lab.spec import SUITES, GuestSpec, KernelSpec
from verifleet.lab.watch import LabError, Watch

# By folder, the names that the lab gives. The cache may be a folder where the user keeps other things too.
_OUR_NAMES = {
    **dict.fromkeys(("saved", "kernels", "images", "kvm", "builds"), r"[0-9a-f]{20}(\.part)?"),
    "series": rf"([0-9.]+|latest)-({'|'.join(ARCHITECTURES)})-\w+(\.part)?",
    "apt": r"tmp\w{8}",
    "ccache": r"[0-9a-f]|tmp",
}


@dataclass(frozen=True)
class Readiness:
    release: str | None  # None until the kernel is fetched
    saved: bool


@dataclass(frozen=True)
class Update:
    series: str
    before: str | None
    after: str


def readiness(spec: GuestSpec) -> Readiness:
    with storage.explained():
        kernel, accelerated = resolving.cached(spec.kernel_spec), kvm.remembered(spec.arch)
        is_saved = accelerated is not None and bool(saved.cached(spec, accelerated))
        return Readiness(kernel.label if kernel else None, is_saved)


def forget_saved(specs: Iterable[GuestSpec]) -> None:
    """Has these guests booted and saved anew, with today's agent and after a new trial of KVM."""
    with storage.explained():
        for spec in {each for given in specs for each in (given, given.bare)}:
            for entry in saved.cached(spec, None):
                cache.discard(entry)
        kvm.forget()


def update(series: KernelSpec, watch: Watch) -> Update:
    with locks.in_use(watch):
        before = resolving.cached(series)
        return Update(str(series), before.label if before else None, resolving.update(series, watch).label)


def size(path: Path) -> int:
    """Bytes of disk in use under `path`, where other commands may be removing things."""
    total = 0
    for folder, folders, files in os.walk(path):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):
                total += Path(folder, name).lstat().st_blocks * 512
    return total


def prune(specs: Iterable[GuestSpec], *, everything: bool = False) -> int:
    """Remove what these hosts do not use, and return the bytes freed. Running guests are unharmed.

    The root images and each series' kernel stay unless `everything` goes: only the network brings them back.
    """
    with storage.explained(), (storage.folder("locks") / "prune").open("a") as lock:
        if not locks.try_flock(lock.fileno(), fcntl.LOCK_EX):
            raise LabError("Another command is starting guests from the cache", "Prune when it has finished.")
        before = size(storage.root())
        wanted = set() if everything else _wanted(specs)
        workdirs.sweep()
        for kind, ours in _OUR_NAMES.items():
            for path in storage.folder(kind).iterdir():
                if path not in wanted and (re.fullmatch(ours, path.name) or cache.lookup(path)):
                    storage.remove(path)
        return max(0, before - size(storage.root()))


def _wanted(specs: Iterable[GuestSpec]) -> set[Path]:
    notes = [note for series in SUITES for note in storage.folder("series").glob(f"{series}-*")]
    used = [*map(image.cached, ARCHITECTURES), *(entries.named(storage.recall(note)) for note in notes)]
    paths = {*notes, *storage.folder("kvm").iterdir()}
    for spec in specs:
        kernel = spec.kernel_spec
        used.append(resolving.cached(kernel))
        if kernel.is_debians:
            paths.add(resolving.note_of(kernel))
        elif kernel.is_from_git:
            paths |= {building.workplace(kernel), *storage.folder("ccache").iterdir()}
        if (base := image.cached(spec.arch)) and spec.packages:
            used.append(layers.cached(spec, base))
        used += saved.cached(spec, kvm.remembered(spec.arch))
    return paths | {entry.path for entry in used if entry}
