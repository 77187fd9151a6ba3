"""Debian's signed archive, through an apt that has lists of its own and leaves the machine's alone."""

import os
import re
from pathlib import Path

from verifleet.lab import programs
from verifleet.lab.watch import LabError, Watch

ADVICE = "Check the network, or name a Debian mirror in VERIFLEET_LAB_MIRROR."
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_FLAVOUR = "linux-image-cloud-amd64"


def mirror(watch: Watch) -> str:
    """The override, else the mirror that this machine uses, else the one that mmdebstrap would."""
    if chosen := os.environ.get("VERIFLEET_LAB_MIRROR"):
        if not re.fullmatch(r"[a-z+]+:[^\s\"]+", chosen):
            raise LabError(f"VERIFLEET_LAB_MIRROR is {chosen!r}", "Set it to the URL of a Debian mirror.")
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


def source(suite: str, watch: Watch) -> str:
    if not _KEYRING.exists():
        raise LabError("The lab needs Debian's signing keys", "Install the package debian-archive-keyring.")
    return f"deb [arch=amd64 signed-by={_KEYRING}] {mirror(watch)} {suite} main"


class Suite:
    """One suite's package index, fetched into the empty folder `state`."""

    def __init__(self, name: str, state: Path, watch: Watch) -> None:
        self._name, self._watch = name, watch
        (state / "lists/partial").mkdir(parents=True)
        (state / "sources.list").write_text(source(name, watch) + "\n")
        # Read after the machine's own settings, so its proxy applies and its hooks do not.
        (state / "apt.conf").write_text(
            "#clear APT::Update; #clear APT::Architectures; #clear APT::Default-Release;\n"
        )
        settings = {
            "Dir::State::lists": state / "lists",
            "Dir::State::status": os.devnull,
            "Dir::Cache": state,
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "APT::Architecture": "amd64",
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

    def kernel_packages(self) -> list[str]:
        """The packages of the suite's current kernel: one, or several where Debian splits it."""
        needed = self._apt("apt-cache", "depends", "--recurse", "--important", _FLAVOUR)
        if packages := sorted(set(re.findall(r"^linux-[a-z]+-\d\S*$", needed, re.MULTILINE))):
            return packages
        raise LabError(f"Debian {self._name} offers no {_FLAVOUR}", ADVICE)

    def checksums(self, packages: list[str]) -> list[str]:
        shown = self._apt("apt-cache", "show", "--no-all-versions", *packages)
        return re.findall(r"^SHA256: (\w+)", shown, re.MULTILINE)

    def download(self, packages: list[str], into: Path) -> list[Path]:
        self._apt("apt-get", "download", *packages, cwd=into)
        return sorted(into.glob("*.deb"))

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        return programs.run([program, *self._options, *arguments], self._watch, cwd=cwd, next_step=ADVICE)
