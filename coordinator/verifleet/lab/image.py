"""The one root image that every guest shares: Debian 12, with SSH keys made on this machine.

Debian 12 because systemd 258 no longer boots v1 or hybrid.
"""

import os
from pathlib import Path

from verifleet.lab import archive, cache, programs
from verifleet.lab.watch import Watch

_SUITE = "bookworm"
_SIZE = "2560M"
_PACKAGES = (
    "acl,busybox-static,catatonit,crun,dbus,dbus-user-session,iproute2,kmod,less,libpam-systemd,"
    "openssh-server,openssh-sftp-server,podman,procps,python3,python3-apt,python3-venv,redis-server,"
    "sudo,systemd,systemd-sysv"
)
_CUSTOMIZE = Path(__file__).with_name("customize.sh")

# One shell, because fakeroot remembers owners only for as long as its command lasts.
_TO_DISK = """set -e
mkdir tree
tar -xpf root.tar --numeric-owner --exclude='./dev/*' -C tree
rm root.tar
install -m 600 host_key host_key.pub tree/etc/ssh/
install -m 644 identity.pub tree/etc/ssh/authorized_keys
cp tree/usr/bin/busybox .
"$1" -q -m0 -O ^has_journal -d tree root.raw "$2"
rm -rf tree
"""


def _place() -> Path:
    return cache.folder("images") / cache.key(_SUITE, _SIZE, _PACKAGES, _CUSTOMIZE.read_text(), _TO_DISK)


def cached() -> cache.Entry | None:
    return cache.lookup(_place())


def ensure(watch: Watch) -> cache.Entry:
    """An entry with root.qcow2, busybox, the client's `identity` and the guests' host_key.pub."""
    return cache.ensure(_place(), "the root image", lambda into: _build(into, watch), watch)


def _build(into: Path, watch: Watch) -> str:
    as_root = [] if os.geteuid() == 0 else [programs.find("fakeroot")]
    mkfs = programs.find("mkfs.ext4")
    programs.find("qemu-img")
    cache.require_space(1600)
    for name in ("identity", "host_key"):
        programs.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", into / name], watch)
    watch.say("installing Debian into the root image (about a minute, once)")
    bootstrap = [
        "mmdebstrap",
        "--variant=apt",
        "--architectures=amd64",
        f"--include={_PACKAGES}",
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ("doc", "info", "locale", "man")),
        f"--customize-hook=chroot \"$1\" sh -e <<'END_OF_SCRIPT'\n{_CUSTOMIZE.read_text()}END_OF_SCRIPT",
        _SUITE,
        "root.tar",
        archive.source(_SUITE, watch),
    ]
    advice = archive.ADVICE + (" Without root it needs uidmap or fakechroot." if as_root else "")
    programs.run(bootstrap, watch, cwd=into, next_step=advice)
    watch.say("writing the root image")
    programs.run([*as_root, "sh", "-c", _TO_DISK, "sh", mkfs, _SIZE], watch, cwd=into)
    # qcow2 stays small when a cache is copied by a tool that fills holes.
    programs.run(["qemu-img", "convert", "-fraw", "-Oqcow2", "root.raw", "root.qcow2"], watch, cwd=into)
    (into / "root.raw").unlink()
    (into / "host_key").unlink()
    return f"Debian {_SUITE}"
