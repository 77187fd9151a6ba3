"""What the cache keeps of any kernel:

`vmlinuz`, its `config`, a disk of its modules, and the few modules that it needs before it can read a disk.
"""

import re
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from verifleet.lab import cache, disks, programs, storage
from verifleet.lab.kernels import vmlinuz
from verifleet.lab.spec import KernelSpec
from verifleet.lab.watch import LabError, Watch
from verifleet_agent.facts.kconfig import parse_config
from verifleet_agent.jobs import unpacking

_LAYOUT = 2  # raise it when the files of an entry change meaning
_BOOT_MODULES = {
    "virtio_pci": "VIRTIO_PCI",
    "virtio_blk": "VIRTIO_BLK",
    "virtio_net": "VIRTIO_NET",
    "ext4": "EXT4_FS",
}
_BOOT_OPTIONS = ("BLK_DEV_INITRD", "DEVTMPFS", *_BOOT_MODULES.values())


def place(kernel: KernelSpec, fingerprint: Sequence[str]) -> Path:
    return storage.folder("kernels") / cache.key(_LAYOUT, kernel.arch, fingerprint)


def named(name: str) -> cache.Entry | None:
    return cache.lookup(storage.folder("kernels") / name) if name.isalnum() else None


def options(entry: cache.Entry) -> dict[str, str]:
    """Empty if the kernel came without its configuration."""
    return parse_config(storage.recall(entry.path / "config"))


def ensure(
    kernel: KernelSpec, fingerprint: Sequence[str], unpack: Callable[[Path], None], watch: Watch
) -> cache.Entry:
    """`unpack` makes a tree of the kernel's files at the path that it is given."""

    def build(into: Path) -> str:
        storage.require_space(600)
        tree = into / "tree"
        unpack(tree)
        release, image = _find_image(tree, kernel)
        modules = tree / "lib/modules" / release
        modules.mkdir(parents=True, exist_ok=True)
        image.rename(into / "vmlinuz")
        vmlinuz.prepare(into / "vmlinuz", kernel.arch, str(kernel), watch)
        for config in filter(_is_own_file, [tree / f"boot/config-{release}", modules / "config"]):
            shutil.copyfile(config, into / "config")
        if (into / "config").exists():
            storage.remove(modules / "config")
            shutil.copyfile(into / "config", modules / "config")
        programs.run(["depmod", "-b", tree, release], watch)
        needed = _boot_modules(tree, release, watch)
        _require_drivers(kernel, parse_config(storage.recall(into / "config")), modules, needed)
        for position, (name, module) in enumerate(needed.items()):
            vmlinuz.decompress(shutil.copyfile(module, into / f"{position:02}-{name}.ko"), watch)
        disks.of_folder(modules.parent, into / "modules.ext4", watch)
        storage.remove(tree)
        return release

    return cache.ensure(place(kernel, fingerprint), f"kernel {kernel}", build, watch)


def adopt(name: str, archive: Path, watch: Watch) -> None:
    """An entry of another machine's cache, which came as a folder's blob."""

    def build(into: Path) -> str:
        unpacking.unpack(str(archive), str(into / "sent"), time.time())
        if not (sent := cache.lookup(into / "sent")):
            raise LabError("The kernel that was sent is damaged", "Start a new run.")
        for path in cache.files(sent):
            path.rename(into / path.name)
        storage.remove(sent.path)
        return sent.label

    cache.ensure(storage.folder("kernels") / name, "the run's kernel", build, watch)


def _is_own_file(path: Path) -> bool:
    """A package's link may be absolute, and so lead to this machine's kernel."""
    return path.is_file() and not path.is_symlink()


def _find_image(tree: Path, kernel: KernelSpec) -> tuple[str, Path]:
    found = [(path.name.removeprefix("vmlinuz-"), path) for path in tree.glob("boot/vmlinuz-*")]
    found += [(path.parent.name, path) for path in tree.glob("lib/modules/*/vmlinuz")]
    images = {release: path for release, path in found if _is_own_file(path)}
    if len(images) != 1:
        raise LabError(
            f"{kernel} holds {len(images)} kernel images{': ' if images else ''}{', '.join(sorted(images))}",
            "Give the packages of one kernel: the one with its vmlinuz, and those with its modules.",
        )
    return images.popitem()


def _boot_modules(tree: Path, release: str, watch: Watch) -> dict[str, Path]:
    """By name, in the order to load them."""
    asked = ["modprobe", "-C", "/dev/null", "-d", str(tree), "-S", release, "--show-depends", "-a"]
    shown = programs.attempt([*asked, *_BOOT_MODULES], watch).stdout
    paths = map(Path, re.findall(r"^insmod (.*\.ko\S*)", shown, re.MULTILINE))
    return {path.name.split(".")[0]: path for path in paths}


def _require_drivers(
    kernel: KernelSpec, config: dict[str, str], modules: Path, loadable: dict[str, Path]
) -> None:
    """With neither a configuration nor a list of built-in modules, only the boot can tell."""
    elsewhere = [name for name in _BOOT_MODULES if name not in loadable]
    if absent := [name for name in elsewhere if config.get(_BOOT_MODULES[name]) == "m"]:
        raise LabError(
            f"{kernel} lacks the files of its modules {', '.join(absent)}",
            "Give a folder that also has the packages with its modules, or build them.",
        )
    if config:
        lacking = [option for option in _BOOT_OPTIONS if option not in config]
    else:
        built_in = storage.recall(modules / "modules.builtin")
        lacking = [_BOOT_MODULES[name] for name in elsewhere if built_in and f"/{name}.ko" not in built_in]
    if lacking:
        raise LabError(
            f"{kernel} cannot use a guest's virtio disk and network: "
            f"it was built without {', '.join(f'CONFIG_{option}' for option in lacking)}",
            "Build it again with those.",
        )
