"""Debian's signed archive, through an apt that has lists of its own and leaves the machine's alone."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from verifleet.lab import programs, storage
from verifleet.lab.watch import LabError, Watch

ADVICE = "Check the network, or name a Debian mirror in VERIFLEET_LAB_MIRROR."
_SECOND = "VERIFLEET_LAB_SECOND_MIRROR"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# Without these words apt has not learned that the suite is absent, only that the mirror is out of reach.
_ABSENT = re.compile(r"does not have a Release file|Release file for \S+ is expired")


class SuiteGone(LabError):
    """No mirror has the suite, as happens some time after its end of life."""


class Suite:
    """One suite's package index, fetched into the empty folder `state`."""

    def __init__(self, line: str, arch: str, state: Path, watch: Watch) -> None:
        self._state, self._watch = state, watch
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True)
        (state / "sources.list").write_text(line + "\n")
        # Read after the machine's own settings, so its proxy applies and its hooks do not.
        (state / "apt.conf").write_text(
            "#clear APT::Update; #clear APT::Architectures; #clear APT::Default-Release; #clear DPkg;\n"
        )
        settings = {
            "Dir::State::lists": state / "lists",
            "Dir::State::status": os.devnull,
            "Dir::State::extended_states": os.devnull,
            "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "Dir::Etc::preferences": os.devnull,
            "Dir::Etc::preferencesparts": "-",
            "Debug::NoLocking": "true",
            "APT::Architecture": arch,
            "APT::Install-Recommends": "false",
            "APT::Update::Error-Mode": "any",
            "APT::Get::AllowUnauthenticated": "false",
            "Acquire::AllowInsecureRepositories": "false",
            "Acquire::Languages": "none",
        }
        self._options = [
            "-c",
            str(state / "apt.conf"),
            *(f"-o{key}={value}" for key, value in settings.items()),
        ]
        self._apt("apt-get", "update")

    def names(self, prefix: str = "") -> list[str]:
        return self._apt("apt-cache", "pkgnames", prefix).split()

    def dependencies(self, package: str) -> list[str]:
        """The package, and all that it may need."""
        needed = self._apt("apt-cache", "depends", "--recurse", "--important", package)
        return sorted(set(re.findall(r"^\w\S*$", needed, re.MULTILINE)))

    def field(self, name: str, packages: Sequence[str]) -> dict[str, str]:
        """By package, one field of its newest version."""
        shown = self._apt("apt-cache", "show", "--no-all-versions", *packages) if packages else ""
        return dict(re.findall(rf"^Package: (\S+)\n(?:.+\n)*?{name}: (.*)", shown, re.MULTILINE))

    def download(self, packages: Sequence[str]) -> list[Path]:
        self._apt("apt-get", "download", *packages, cwd=self._state)
        return sorted(self._state.glob("*.deb"))

    def download_for(self, installed: Path | None, packages: Sequence[str], into: Path) -> None:
        """All that a system lacks for these, into a new folder. `installed` is its dpkg status file."""
        status = f"-oDir::State::status={installed or os.devnull}"
        self._apt("apt-get", status, "install", "--download-only", "--yes", "--no-remove", *packages)
        into.mkdir(parents=True)
        for file in self._state.glob("archives/*.deb"):
            file.rename(into / file.name)

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        return programs.run([program, *self._options, *arguments], self._watch, cwd=cwd, next_step=ADVICE)


@contextmanager
def suite(name: str, arch: str, watch: Watch) -> Iterator[Suite]:
    """From the first mirror that has it."""
    mirrors = [(mirror(watch), "")]
    if second := _setting(_SECOND):
        mirrors.append((second, " check-valid-until=no"))  # nobody signs an archived suite again
    with tempfile.TemporaryDirectory(dir=storage.folder("apt")) as state:
        for number, (url, options) in enumerate(mirrors):
            try:
                found = Suite(_line(url, name, arch, options), arch, Path(state, str(number)), watch)
            except LabError as error:
                if not _ABSENT.search(error.cause):
                    raise
            else:
                yield found
                return
    shown = " or on ".join(re.sub(r"//[^/]*@", "//", url) for url, _ in mirrors)
    raise SuiteGone(
        f"Debian {name} is not on {shown}: a suite leaves the mirrors after its end of life",
        f"Name a mirror of Debian's old releases in {_SECOND}, check VERIFLEET_LAB_MIRROR, "
        "or use another kernel series.",
    )


def source(name: str, arch: str, watch: Watch) -> str:
    """A line of sources.list."""
    return _line(mirror(watch), name, arch)


def mirror(watch: Watch) -> str:
    """The override, else the mirror that this machine uses, else the one that mmdebstrap would."""
    if chosen := _setting("VERIFLEET_LAB_MIRROR"):
        return chosen
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    if own := programs.attempt(listing, watch).stdout.split():
        return own[0]
    # mmdebstrap has written its default sources by the first hook, and has fetched nothing yet.
    peek = '--setup-hook=cat "$1/etc/apt/sources.list"; exit 1'
    asked = ["mmdebstrap", "--mode=chrootless", "--variant=extract", peek, "bookworm", os.devnull]
    if default := re.search(r"^deb (?:\[.*\] )?(\S+)", programs.attempt(asked, watch).stdout, re.MULTILINE):
        return default[1]
    raise LabError("No Debian mirror is known", "Name one in VERIFLEET_LAB_MIRROR.")


def _setting(name: str) -> str | None:
    url = os.environ.get(name)
    if url and not re.fullmatch(r"[a-z+]+:[^\s\"]+", url):
        raise LabError(f"{name} is {url!r}", "Set it to the URL of a Debian mirror.")
    return url


def _line(url: str, name: str, arch: str, options: str = "") -> str:
    if not _KEYRING.exists():
        raise LabError("The lab needs Debian's signing keys", "Install the package debian-archive-keyring.")
    if name.endswith("-security"):  # an archive of its own, beside the main one or its list of mirrors
        url = re.sub(r"(\.list)?$", r"-security\1", url.rstrip("/"), count=1)
    return f"deb [arch={arch} signed-by={_KEYRING}{options}] {url} {name} main"
