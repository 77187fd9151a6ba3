"""Reading a lab host's table: its axes, and the grid that their lists span."""

import hashlib
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from verifleet.errors import UsageError, suggestion
from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.kernels import files
from verifleet.lab.spec import GIT, POINT_RELEASE, SUITES, GuestSpec, repository_and_revision
from verifleet.results.text import decode

# In the order of their words in a name.
AXES = (
    *("kernel", "cgroup", "swap", "cmdline", "login", "container"),
    *("arch", "flavour", "cpus", "memory", "disks"),
)
KEYS = (*AXES, "kconfig", "packages")
MAX_GRID = 256
MAX_CMDLINE = 1024  # x86 takes 2048 bytes, and the lab adds words of its own
COUNTS = {"cpus": range(1, 65), "disks": range(9)}
MIN_MEMORY = 256

_CHOICES = {
    "cgroup": ("v1", "hybrid", "v2"),
    "login": ("root", "user"),
    "container": ("none", "unprivileged", "privileged", "host-cgroupns"),
    "arch": tuple(ARCHITECTURES),
    "flavour": ("cloud", "generic", "rt", "16k"),
}
_KERNELS = (
    f"Use {', '.join(SUITES)}, a release such as 6.12.111, git:DIR@REV, "
    "or the path of a .deb, an .rpm, a folder of those or a built tree."
)
_OPTION = re.compile(r"CONFIG_\w+=.+|# CONFIG_\w+ is not set")


def expand(name: str, table: Mapping[str, object], base: Path) -> list[tuple[str, GuestSpec]]:
    """The hosts that one table stands for. Each axis given as a list adds a word to their names."""
    where = f"Lab host {name!r}"
    if "kernel" not in table:
        raise UsageError(f"{where} has no kernel", _KERNELS)
    axes = {key: _axis(f"{where}: {key}", key, table[key], base) for key in AXES if key in table}
    size = math.prod(len(values) for values in axes.values())
    if size > MAX_GRID:
        raise UsageError(
            f"{where} expands to {size} hosts, and the limit is {MAX_GRID}",
            "Shorten its lists, or split it into several tables.",
        )
    packages = _packages(f"{where}: packages", table.get("packages", []))
    kconfig = tuple(_kconfig(f"{where}: kconfig", table.get("kconfig", []), base))
    if kconfig and not any(source.startswith(GIT) for source in axes["kernel"]):
        raise UsageError(
            f"{where}: kconfig is only for git: kernels", "Remove it, or build with git:DIR@REV."
        )
    listed = [key for key in axes if isinstance(table[key], list)]
    hosts: dict[str, GuestSpec] = {}
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        host = "-".join([name, *(_word(key, point[key]) for key in listed)])
        if host in hosts:
            raise UsageError(
                f"{where} expands to the name {host!r} twice",
                "Remove the repeated value, or give it a table of its own.",
            )
        hosts[host] = _possible(where, GuestSpec(**point, kconfig=kconfig, packages=packages))
    return list(hosts.items())


def with_kernel(guest: GuestSpec, text: str, where: str) -> GuestSpec:
    """The same guest on another kernel. One that is built already has no flavour to choose."""
    other = replace(guest, kernel=_kernel(where, text.strip(), Path.cwd()))
    return other if _has_flavours(other) else replace(other, flavour="cloud")


def size_text(mebibytes: int) -> str:
    return f"{mebibytes}MiB" if mebibytes % 1024 else f"{mebibytes // 1024}GiB"


def _has_flavours(guest: GuestSpec) -> bool:
    return guest.kernel_spec.is_debians or guest.kernel_spec.is_from_git


def _possible(where: str, guest: GuestSpec) -> GuestSpec:
    if guest.flavour == "16k" and guest.arch != "arm64":
        raise UsageError(f"{where}: only arm64 has the flavour 16k", 'Give it a table with arch = "arm64".')
    if guest.flavour != "cloud" and not _has_flavours(guest):
        raise UsageError(
            f"{where}: {guest.kernel} is built already, so it has no flavour to choose",
            "Remove flavour, or give that kernel a table of its own.",
        )
    return guest


def _axis(where: str, key: str, given: object, base: Path) -> list[Any]:
    values = given if isinstance(given, list) else [given]
    if not values:
        raise UsageError(f"{where} is an empty list", "List at least one value.")
    return [_checked(where, key, value, base) for value in values]


def _checked(where: str, key: str, value: object, base: Path) -> str | int | None:
    if key == "swap":
        if not isinstance(value, bool):
            raise UsageError(f"{where} is {value!r}", "Write true or false, without quotes.")
        return value
    if key in COUNTS:
        if type(value) is not int or value not in COUNTS[key]:
            bounds = f"{COUNTS[key][0]} to {COUNTS[key][-1]}"
            raise UsageError(f"{where} is {value!r}", f"Write a whole number from {bounds}, without quotes.")
        return value
    if key == "memory":
        return _memory(where, value)
    if key == "kernel" and isinstance(value, float):
        raise UsageError(
            f"{where} was read as the number {value}, and as a number 5.10 is 5.1",
            'Put it in quotes, as in kernel = "5.10".',
        )
    if key in _CHOICES:
        if key == "arch":
            value = next((name for name, arch in ARCHITECTURES.items() if arch.uname == value), value)
        if value not in _CHOICES[key]:
            raise UsageError(f"{where} cannot be {value!r}", suggestion(str(value), _CHOICES[key]))
        return None if value == "none" else str(value)
    text = _line(where, value)
    if key == "kernel":
        return _kernel(where, text, base)
    if len(text.encode()) > MAX_CMDLINE:
        raise UsageError(f"{where} is longer than {MAX_CMDLINE} bytes", "Shorten it.")
    return text


def _line(where: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise UsageError(f"{where} is {value!r}", "Write one line of text, in quotes.")
    return value.strip()


def _lines(where: str, given: object) -> list[str]:
    return [_line(where, value) for value in (given if isinstance(given, list) else [given])]


def _memory(where: str, value: object) -> int:
    size = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+)?) ?([MG])i?B?", str(value).strip(), re.IGNORECASE)
    if not size:
        raise UsageError(f"{where} is {value!r}", 'Write a size with its unit, such as "512MiB" or "2GiB".')
    mebibytes = int(float(size[1]) * (1024 if size[2] in "Gg" else 1))
    if mebibytes < MIN_MEMORY:
        raise UsageError(f"{where} is {value!r}, too little to boot in", f"Give at least {MIN_MEMORY}MiB.")
    return mebibytes


def _kernel(where: str, value: str, base: Path) -> str:
    if value in SUITES:
        return value
    if value.startswith(GIT):
        if "@" not in value.rstrip("@"):
            raise UsageError(
                f"{where} {value!r} names no commit", f"Write {value.rstrip('@')}@HEAD, or another."
            )
        repository, revision = repository_and_revision(value, base)
        if not os.path.isdir(repository):
            raise UsageError(
                f"{where}: {repository} is not a folder", "Name a clone that is on this machine."
            )
        return f"{GIT}{repository}@{revision}"
    path = Path(os.path.abspath(base / os.path.expanduser(value)))
    if not value or not os.path.exists(path):
        if POINT_RELEASE.fullmatch(value):
            return value
        if "/" in value or value.endswith(files.SUFFIXES):
            raise UsageError(f"{where} {path} does not exist", _KERNELS)
        raise UsageError(f"{where} {value!r} is not a known series", _KERNELS)
    if path.is_dir():
        if not files.built_image(path) and not files.packages(path):
            images = " or ".join(arch.tree_image for arch in ARCHITECTURES.values())
            raise UsageError(
                f"{where} {path} has no {images}, and no .deb or .rpm of a kernel",
                f"Build the tree first, or have the lab do it with {GIT}{value}@HEAD.",
            )
    elif path.suffix not in files.SUFFIXES:
        raise UsageError(f"{where} {path} is not a .deb, an .rpm or a folder", _KERNELS)
    return str(path)


def _packages(where: str, given: object) -> tuple[str, ...]:
    names = _lines(where, given)
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
            raise UsageError(f"{where}: {name!r} is not a package's name", 'List them as ["bats", "jq"].')
    return tuple(sorted(set(names)))


def _kconfig(where: str, given: object, base: Path) -> Iterator[str]:
    """Each item is an option, or a file of options and comments."""
    for item in _lines(where, given):
        if _OPTION.fullmatch(item):
            yield item
            continue
        try:
            text = decode((base / os.path.expanduser(item)).read_bytes())
        except (OSError, UnicodeDecodeError) as error:
            why = getattr(error, "strerror", "it is not UTF-8")
            raise UsageError(
                f"{where}: {item!r} is not an option, nor a file of them ({why})",
                'Write an option as "CONFIG_PROVE_LOCKING=y".',
            ) from None
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            if _OPTION.fullmatch(line):
                yield line
            elif line and not line.startswith("#"):
                raise UsageError(f"{where}: line {number} of {item} is no option", "Write CONFIG_NAME=VALUE.")


def _word(key: str, value: Any) -> str:
    """One value's part of a name. It depends on no other value, so a longer list renames nothing."""
    if key == "swap":
        return "swap" if value else "noswap"
    if key in COUNTS:
        return f"{value}{key.removesuffix('s')}"
    if key == "memory":
        return size_text(value)
    if not value:
        return "bare" if key == "container" else "plain"
    text = str(value)
    if key == "kernel" and text.startswith(GIT):
        repository, revision = repository_and_revision(text)
        text = f"{repository.name}-{revision}"
    elif key == "kernel":
        text = re.sub(r"\.(deb|rpm)$", "", Path(text).name)
    word = re.sub(r"[^A-Za-z0-9._]+", "-", text).strip("-")
    if 0 < len(word) <= 40:
        return word
    return word[:34] + hashlib.sha256(text.encode()).hexdigest()[:6]
