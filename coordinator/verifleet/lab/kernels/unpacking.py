"""Laying packages and built trees out alike: /lib/modules/RELEASE, with or without /boot."""

import re
import shutil
from pathlib import Path

from verifleet.lab import cache, programs, storage
from verifleet.lab.kernels import files
from verifleet.lab.watch import LabError, Watch
from verifleet_agent.facts.kconfig import parse_config


def fingerprint(path: Path) -> list[str]:
    """Changes when the kernel does."""
    if not (image := files.built_image(path)):
        return [cache.sha256(package) for package in files.packages(path)]
    # Modules with debug information run to gigabytes, too much to read at the start of every run.
    stats = [(module, (path / module).stat()) for module in _built_modules(path)]
    return [cache.sha256(image), *(f"{name} {s.st_size} {s.st_mtime_ns}" for name, s in stats)]


def unpack(path: Path, tree: Path, watch: Watch) -> None:
    if image := files.built_image(path):
        _copy_built(path, image, tree)
    else:
        extract(files.packages(path), tree, watch)


def extract(packages: list[Path], tree: Path, watch: Watch) -> None:
    tree.mkdir()
    for package in packages:
        argv: list[str | Path] = ["dpkg-deb", "-x", package, tree]
        if package.suffix == ".rpm":
            argv = ["bsdtar", "--no-same-owner", "-xf", package, "-C", tree]
        done = programs.attempt(argv, watch)
        programs.run(["chmod", "-R", "u+rwX", tree], watch)  # some of RHEL's folders are read-only
        if done.returncode:
            failure = programs.failure(done, "Copy or build it again.")
            raise LabError(f"{package} is cut short, or is no package: {failure.cause}", failure.next_step)
    merged = tree / "usr/lib/modules"
    if merged.is_dir() and not (tree / "lib").is_symlink():
        shutil.copytree(merged, tree / "lib/modules", True, copy_function=shutil.move, dirs_exist_ok=True)


def _built_modules(source: Path) -> list[str]:
    # modules.order names .ko files before Linux 6.2, and .o files since.
    listed = [re.sub(r"\.o$", ".ko", line) for line in storage.recall(source / "modules.order").split()]
    return [module for module in listed if (source / module).is_file()]


def _options(path: Path) -> set[tuple[str, str]]:
    return {option for option in parse_config(storage.recall(path)).items() if option[1] in ("y", "m")}


def _copy_built(source: Path, image: Path, tree: Path) -> None:
    """Without running its Makefile."""
    release = storage.recall(source / "include/config/kernel.release").strip()
    if not release:
        raise LabError(f"{source} has no include/config/kernel.release", "Build the tree first.")
    configured, built = (_options(source / name) for name in (".config", "include/config/auto.conf"))
    if configured and built and (changed := configured ^ built):
        raise LabError(
            f"The .config of {source} has changed since it was built, in CONFIG_{min(changed)[0]}",
            "Build the tree first.",
        )
    modules = tree / "lib/modules" / release
    modules.mkdir(parents=True)
    shutil.copyfile(image, modules / "vmlinuz")
    for name in (".config", "modules.builtin", "modules.builtin.modinfo"):
        if (source / name).exists():
            shutil.copyfile(source / name, modules / name.lstrip("."))
    for module in _built_modules(source):
        (modules / "kernel" / module).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / module, modules / "kernel" / module)
