"""What a lab host asks for."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

# The Debian suite that carries each series.
SUITES = {"5.10": "bullseye", "6.1": "bookworm", "6.12": "trixie", "latest": "trixie-backports"}
POINT_RELEASE = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+")
GIT = "git:"


@dataclass(frozen=True)
class KernelSpec:
    source: str = "6.12"  # a key of SUITES, a point release, an absolute path, or git:DIR@REV
    arch: str = "amd64"
    flavour: str = "cloud"
    kconfig: tuple[str, ...] = ()  # lines of a .config

    @property
    def is_debians(self) -> bool:
        return self.source in SUITES or bool(POINT_RELEASE.fullmatch(self.source))

    @property
    def is_from_git(self) -> bool:
        return self.source.startswith(GIT)

    def __str__(self) -> str:
        source = self.source if self.is_debians or self.is_from_git else Path(self.source).name
        unusual = [word for word in (self.arch, self.flavour) if word not in ("amd64", "cloud")]
        return " ".join([source, *unusual])


@dataclass(frozen=True)
class GuestSpec:
    kernel: str = "6.12"
    cgroup: str = "v2"
    swap: bool = False
    cmdline: str = ""
    login: str = "root"
    container: str | None = None
    arch: str = "amd64"
    flavour: str = "cloud"
    cpus: int = 1
    memory: int = 1024  # MiB
    disks: int = 0
    kconfig: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    timeout_factor: float = field(default=1, compare=False)
    pin: str | None = field(default=None, compare=False)  # the cache entry that a run's kernel resolved to

    @property
    def kernel_spec(self) -> KernelSpec:
        kconfig = self.kconfig if self.kernel.startswith(GIT) else ()
        return KernelSpec(self.kernel, self.arch, self.flavour, kconfig)

    @property
    def bare(self) -> "GuestSpec":
        """The guest that one with a container or a user's login is made from."""
        return replace(self, container=None, login="root")

    def booting(self, kernel: KernelSpec, pin: str | None = None) -> "GuestSpec":
        return replace(
            self,
            kernel=kernel.source,
            arch=kernel.arch,
            flavour=kernel.flavour,
            kconfig=kernel.kconfig,
            pin=pin,
        )


def repository_and_revision(source: str, base: Path = Path()) -> tuple[Path, str]:
    """Of `git:DIR@REV`. Either part may hold an @, so the folder is the longest that exists."""
    text = source.removeprefix(GIT)
    splits = [
        (Path(os.path.abspath(base / os.path.expanduser(text[: at.start()]))), text[at.end() :])
        for at in re.finditer("@", text)
    ]
    return next((split for split in reversed(splits) if os.path.isdir(split[0])), splits[0])
