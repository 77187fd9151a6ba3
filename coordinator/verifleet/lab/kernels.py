"""Kernels from the archive, a .deb or a built tree, each reduced to the same three things:

`vmlinuz`, a disk of its modules, and the few modules that it needs before it can read a disk.
"""

import gzip
import lzma
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from verifleet.lab import archive, cache, programs
from verifleet.lab.spec import SUITES, TREE_IMAGE
from verifleet.lab.watch import LabError, Watch

_LAYOUT = 1  # raise it when the files of an entry change meaning
_BOOT_MODULES = ("virtio_pci", "virtio_blk", "virtio_net", "ext4")


def cached(kernel: str) -> cache.Entry | None:
    if kernel not in SUITES:
        return cache.lookup(_place(_fingerprint(Path(kernel))))
    pinned = cache.recall(cache.folder("series") / kernel)
    return cache.lookup(cache.folder("kernels") / pinned) if pinned.isalnum() else None


def ensure(kernel: str, watch: Watch) -> cache.Entry:
    """A series stays at the release that it first resolved to, until `update`."""
    if entry := cached(kernel):
        return entry
    if kernel in SUITES:
        with cache.locked(f"series-{kernel}", watch, waiting=f"waiting for kernel {kernel}"):
            return cached(kernel) or _fetch(kernel, watch)
    path = Path(kernel)

    def unpack(tree: Path) -> None:
        if path.is_dir():
            _copy_tree(path, tree)
        else:
            _extract([path], tree, watch)

    return _entry(_fingerprint(path), path.name, unpack, watch)


def update(series: str, watch: Watch) -> cache.Entry:
    with cache.locked(f"series-{series}", watch, waiting=f"waiting for kernel {series}"):
        return _fetch(series, watch)


def _fetch(series: str, watch: Watch) -> cache.Entry:
    watch.say(f"looking up kernel {series} in Debian {SUITES[series]}")
    state = cache.folder("series") / f"{series}.apt.part"
    cache.remove(state)
    try:
        suite = archive.Suite(SUITES[series], state, watch)
        packages = suite.kernel_packages()
        entry = _entry(
            suite.checksums(packages),
            series,
            lambda tree: _extract(suite.download(packages, state), tree, watch),
            watch,
        )
    finally:
        cache.remove(state)
    cache.note(cache.folder("series") / series, entry.path.name)
    return entry


def _place(fingerprint: list[str]) -> Path:
    return cache.folder("kernels") / cache.key(_LAYOUT, fingerprint)


def _fingerprint(path: Path) -> list[str]:
    if not path.is_dir():
        return [cache.sha256(path)]
    # Modules with debug information run to gigabytes, too much to read at the start of every run.
    stats = [(module, (path / module).stat()) for module in _built_modules(path)]
    return [cache.sha256(path / TREE_IMAGE), *(f"{name} {s.st_size} {s.st_mtime_ns}" for name, s in stats)]


def _built_modules(source: Path) -> list[str]:
    # modules.order names .ko files before Linux 6.2, and .o files since.
    listed = [re.sub(r"\.o$", ".ko", line) for line in cache.recall(source / "modules.order").split()]
    return [module for module in listed if (source / module).is_file()]


def _copy_tree(source: Path, tree: Path) -> None:
    """Lay a built tree out as its package would be, without running its Makefile."""
    release = cache.recall(source / "include/config/kernel.release").strip()
    if not release:
        raise LabError(f"{source} has no include/config/kernel.release", "Build the tree first.")
    modules = tree / "lib/modules" / release
    modules.mkdir(parents=True)
    shutil.copyfile(source / TREE_IMAGE, modules / "vmlinuz")
    for name in ("modules.builtin", "modules.builtin.modinfo"):
        if (source / name).exists():
            shutil.copyfile(source / name, modules / name)
    for module in _built_modules(source):
        (modules / "kernel" / module).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / module, modules / "kernel" / module)


def _extract(packages: list[Path], tree: Path, watch: Watch) -> None:
    for package in packages:
        programs.run(["dpkg-deb", "-x", package, tree], watch, next_step="Give a whole linux-image package.")
    if (tree / "usr/lib/modules").is_dir() and not (tree / "lib").exists():
        (tree / "lib").symlink_to("usr/lib")


def _entry(fingerprint: list[str], name: str, unpack: Callable[[Path], None], watch: Watch) -> cache.Entry:
    def build(into: Path) -> str:
        cache.require_space(600)
        tree = into / "tree"
        unpack(tree)
        release, image = _find_image(tree, name)
        modules = tree / "lib/modules" / release
        modules.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(image, into / "vmlinuz")
        programs.run(["depmod", "-b", tree, release], watch)
        for position, module in enumerate(_boot_modules(tree, release, watch)):
            (into / f"{position:02}-{module.name.split('.')[0]}.ko").write_bytes(_plain(module, watch))
        _pack(modules.parent, into / "modules.ext4", watch)
        cache.remove(tree)
        return release

    return cache.ensure(_place(fingerprint), f"kernel {name}", build, watch)


def _find_image(tree: Path, name: str) -> tuple[str, Path]:
    images = {path.name.removeprefix("vmlinuz-"): path for path in tree.glob("boot/vmlinuz-*")}
    images |= {path.parent.name: path for path in tree.glob("lib/modules/*/vmlinuz")}
    if len(images) != 1:
        raise LabError(
            f"{name} holds {len(images)} kernel images",
            "Give a package with one vmlinuz and its modules, as `make bindeb-pkg` builds.",
        )
    return images.popitem()


def _boot_modules(tree: Path, release: str, watch: Watch) -> list[Path]:
    """In the order to load them. One that modprobe does not know may be built in: the boot will tell."""
    asked = ["modprobe", "-C", "/dev/null", "-d", str(tree), "-S", release, "--show-depends", "-a"]
    shown = programs.attempt([*asked, *_BOOT_MODULES], watch).stdout
    return [Path(path) for path in dict.fromkeys(re.findall(r"^insmod (.*\.ko\S*)", shown, re.MULTILINE))]


def _plain(module: Path, watch: Watch) -> bytes:
    match module.suffix:
        case ".xz":
            return lzma.decompress(module.read_bytes())
        case ".gz":
            return gzip.decompress(module.read_bytes())
        case ".zst":
            plain = module.parent / "unpacked"
            programs.run(["zstd", "-dqf", module, "-o", plain], watch)
            return plain.read_bytes()
    return module.read_bytes()


def _pack(modules: Path, disk: Path, watch: Watch) -> None:
    sizes = [path.lstat().st_size + 8192 for path in modules.rglob("*")]
    mebibytes = sum(sizes) * 11 // 10 // cache.MIB + 8
    options = ["-q", "-m0", "-b4096", "-O", "^has_journal", "-N", str(len(sizes) + 64)]
    programs.run(["mkfs.ext4", *options, "-d", modules, disk, f"{mebibytes}M"], watch)
