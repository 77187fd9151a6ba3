"""Running the programs that the lab is made of, so that none outlives this process."""

import contextlib
import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.watch import LabError, Watch

# Those that every guest needs, with their Debian packages.
_ALWAYS = {
    "apt-cache": "apt",
    "apt-get": "apt",
    "debugfs": "e2fsprogs",
    "depmod": "kmod",
    "dpkg-deb": "dpkg",
    "mkfs.ext4": "e2fsprogs",
    "mmdebstrap": "mmdebstrap",
    "modprobe": "kmod",
    "qemu-img": "qemu-utils",
    "qemu-system-x86_64": "qemu-system-x86",
    "setpriv": "util-linux",
    "ssh": "openssh-client",
    "ssh-keygen": "openssh-client",
    "xz": "xz-utils",
}
_PACKAGES = {
    **_ALWAYS,
    **{arch.qemu: arch.qemu_package for arch in ARCHITECTURES.values()},
    "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu",
    "bsdtar": "libarchive-tools",
}


class Missing(LabError):
    """A program is not installed."""


def find(program: str) -> str:
    if path := _which(program):
        return path
    package = _PACKAGES.get(program, program)
    raise Missing(
        f"The lab needs {program}, which is not installed", f"Install the Debian package {package}."
    )


def as_root() -> list[str]:
    """What to put before a command that must keep the owners of the files it unpacks."""
    return ["fakeroot"] if os.geteuid() else []


def require_all(architectures: Iterable[str]) -> None:
    emulators = [ARCHITECTURES[arch].qemu for arch in architectures]
    require(dict.fromkeys([*_ALWAYS, *emulators, *as_root()]))


def require(wanted: Iterable[str]) -> None:
    """Names every missing program at once."""
    if missing := [program for program in wanted if not _which(program)]:
        packages = dict.fromkeys(_PACKAGES.get(program, program) for program in missing)
        raise LabError(f"Not installed: {', '.join(missing)}", f"On Debian: apt install {' '.join(packages)}")


def _which(program: str) -> str | None:
    # Debian keeps mkfs.ext4 and depmod off an ordinary user's PATH, though neither needs root.
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
    return shutil.which(program, path=search)


def outside_git() -> dict[str, str]:
    """The environment, without what names another repository under a hook or `git rebase --exec`."""
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    return {name: value for name, value in os.environ.items() if name not in own}


def tied(argv: Sequence[str | Path], death: str) -> list[str]:
    """`argv`, wrapped so that it gets the signal `death` when the *thread* that starts it ends."""
    # A parent that died before setpriv asked would never send the signal, so look once afterwards.
    guard = f'[ "$PPID" = {os.getpid()} ] && exec "$@"'
    program = find(str(argv[0]))
    return [find("setpriv"), "--pdeathsig", death, "/bin/sh", "-c", guard, "sh", program, *map(str, argv[1:])]


def attempt(
    argv: Sequence[str | Path],
    watch: Watch,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] = os.environ,
    source: Path = Path(os.devnull),
    output: Path | None = None,
    errors_too: bool = False,
) -> subprocess.CompletedProcess[str]:
    """Run a program to its end, or until the caller interrupts. It appends to `output`, if there is one."""
    with (
        source.open("rb") as stdin,
        output.open("ab") if output else contextlib.nullcontext(subprocess.PIPE) as stdout,
        subprocess.Popen(
            tied(argv, "TERM"),
            cwd=cwd,
            env={**env, "LC_ALL": "C"},
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.STDOUT if errors_too else subprocess.PIPE,
            errors="replace",
            start_new_session=True,
            umask=0o022,
        ) as process,
    ):
        try:
            while True:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    out, err = process.communicate(timeout=0.1)
                    return subprocess.CompletedProcess(argv, process.returncode, out or "", err or "")
                watch.pause(0)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGTERM)  # not KILL: mmdebstrap has mounts to undo
                process.communicate()


def run(
    argv: Sequence[str | Path],
    watch: Watch,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] = os.environ,
    output: Path | None = None,
    next_step: str = "",
) -> str:
    """A program's output, or a LabError that holds its complaint."""
    done = attempt(argv, watch, cwd=cwd, env=env, output=output)
    if done.returncode:
        raise failure(done, next_step)
    return done.stdout


def failure(done: subprocess.CompletedProcess[str], next_step: str) -> LabError:
    lines = [line.strip() for line in (done.stderr or done.stdout).splitlines() if line.strip()]
    complaints = [line for line in lines if line.startswith("E: ")][:2] or lines[-2:]
    if "No space left on device" in done.stderr:
        next_step = "The disk is full: free some space, for example with `verifleet lab prune`."
    return LabError(
        f"{done.args[0]} failed: {' '.join(complaints) or f'status {done.returncode}'}", next_step
    )
