"""Making disk images."""

from pathlib import Path

from verifleet.lab import programs, storage
from verifleet.lab.watch import Watch


def of_folder(folder: Path, disk: Path, watch: Watch) -> None:
    """A raw ext4 image with just enough room for the folder's files."""
    sizes = [path.lstat().st_size + 8192 for path in folder.rglob("*")]
    mebibytes = sum(sizes) * 11 // 10 // storage.MIB + 8
    options = ["-q", "-m0", "-b4096", "-O", "^has_journal", "-N", str(len(sizes) + 64)]
    programs.run(["mkfs.ext4", *options, "-d", folder, disk, f"{mebibytes}M"], watch)


def overlay(base: Path, disk: Path, watch: Watch) -> None:
    programs.run(["qemu-img", "create", "-q", "-fqcow2", "-Fqcow2", "-b", base, disk], watch)


def blank(disk: Path, size: str, watch: Watch) -> None:
    programs.run(["qemu-img", "create", "-q", "-fqcow2", disk, size], watch)
