"""The root image that all guests of an architecture share: Debian 12, with SSH keys made on this machine.

Debian 12 because systemd 258 no longer boots v1 or hybrid.
"""

import os
from pathlib import Path

from verifleet.lab import archive, cache, programs, storage, workshop
from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.watch import Watch

SUITE = "bookworm"
# Runs after any change to an image's packages.
TIDY = Path(__file__).with_name("tidy.sh").read_text()
_SIZE = "2560M"
_PACKAGES = (
    "acl,busybox-static,catatonit,crun,dbus,dbus-user-session,e2fsprogs,gawk,iproute2,kmod,less,"
    "libpam-systemd,openssh-server,openssh-sftp-server,podman,procps,python3,python3-apt,python3-venv,"
    "redis-server,sudo,systemd,systemd-sysv"
)
_DPKG_OPTIONS = (
    "force-unsafe-io",
    *(f"path-exclude=/usr/share/{part}/*" for part in ("doc", "info", "locale", "man")),
)
_CUSTOMIZE = Path(__file__).with_name("customize.sh").read_text()

_UNPACK = "tar -xpf root.tar --numeric-owner --exclude='./dev/*' -C tree; rm root.tar"
# As much as dpkg needs to run, so that it can install the same packages properly.
_UNPACK_FOREIGN = """
for name in bin sbin lib; do mkdir -p tree/usr/$name; ln -s usr/$name tree/$name; done
for package in supplies/essential/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -xp --numeric-owner --keep-directory-symlink -C tree
done
mkdir -p tree/etc/ssh tree/var/lib/dpkg
: > tree/var/lib/dpkg/status
"""
_INSTALL_FOREIGN = f"""
printf '%s\\n' {" ".join(map(repr, _DPKG_OPTIONS))} > /etc/dpkg/dpkg.cfg.d/lab
dpkg --install --force-depends /mnt/essential/base-passwd_*.deb
dpkg --install --force-depends /mnt/essential/*.deb
{workshop.INSTALL}"""
_TO_DISK = """
install -m 600 host_key host_key.pub tree/etc/ssh/
install -m 644 identity.pub tree/etc/ssh/authorized_keys
cp tree/usr/bin/busybox .
"$1" -q -m0 -O ^has_journal -d tree root.raw "$2"
rm -rf tree host_key
"""


def _place(arch: str) -> Path:
    steps = [_UNPACK] if arch == "amd64" else [_UNPACK_FOREIGN, _INSTALL_FOREIGN]
    return storage.folder("images") / cache.key(SUITE, _SIZE, _PACKAGES, steps, _customize(arch), _TO_DISK)


def cached(arch: str) -> cache.Entry | None:
    return cache.lookup(_place(arch))


def ensure(arch: str, watch: Watch) -> cache.Entry:
    """An entry with root.qcow2, busybox, dpkg's `status`, the client's `identity` and host_key.pub."""
    return cache.ensure(_place(arch), "the root image", lambda into: _build(arch, into, watch), watch)


def _customize(arch: str) -> str:
    return f"console=/dev/{ARCHITECTURES[arch].console}\n{_CUSTOMIZE}{TIDY}"


def _build(arch: str, into: Path, watch: Watch) -> str:
    programs.require_all([arch])
    storage.require_space(2000)
    for name in ("identity", "host_key"):
        programs.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", into / name], watch)
    if arch == "amd64":
        _install(into, watch)
    else:
        _install_in_a_guest(arch, into, watch)
    programs.run(
        ["debugfs", "-R", "cat /var/lib/dpkg/status", "root.raw"], watch, cwd=into, output=into / "status"
    )
    _convert(into, "root.raw", "root.qcow2", watch)  # which stays small when a copy of the cache fills holes
    return f"Debian {SUITE}"


def _install(into: Path, watch: Watch) -> None:
    watch.say("installing Debian into the root image (about a minute, once)")
    bootstrap = [
        "mmdebstrap",
        "--variant=apt",
        "--architectures=amd64",
        f"--include={_PACKAGES}",
        *(f"--dpkgopt={option}" for option in _DPKG_OPTIONS),
        f"--customize-hook=chroot \"$1\" sh -e <<'END_OF_SCRIPT'\n{_customize('amd64')}END_OF_SCRIPT",
        SUITE,
        "root.tar",
        archive.source(SUITE, "amd64", watch),
    ]
    advice = archive.ADVICE + (" Without root it needs uidmap or fakechroot." if os.geteuid() else "")
    programs.run(bootstrap, watch, cwd=into, next_step=advice)
    _write_disk(into, _UNPACK, watch)


def _install_in_a_guest(arch: str, into: Path, watch: Watch) -> None:
    """This machine cannot run the packages' scripts."""
    watch.say(f"installing Debian for {arch} in an emulated guest (several minutes, once)")
    supplies = into / "supplies"
    essential = ["?essential", "apt", "busybox-static", "mawk", "usr-is-merged"]
    with archive.suite(SUITE, arch, watch) as suite:
        suite.download_for(None, essential, supplies / "essential")
        suite.download_for(None, [*essential, *_PACKAGES.split(",")], supplies / "packages")
    for package in (supplies / "essential").iterdir():
        (supplies / "packages" / package.name).unlink(missing_ok=True)
    workshop.decompress(supplies, watch)
    _write_disk(into, _UNPACK_FOREIGN, watch)
    _convert(into, "root.raw", "unpacked.qcow2", watch)
    script = _INSTALL_FOREIGN + _customize(arch)
    workshop.work(
        arch, into / "unpacked.qcow2", into / "busybox", supplies, script, into / "done.qcow2", watch
    )
    _convert(into, "done.qcow2", "root.raw", watch)
    (into / "unpacked.qcow2").unlink()


def _write_disk(into: Path, unpack: str, watch: Watch) -> None:
    """In one shell, because fakeroot remembers owners only for as long as its command lasts."""
    script = f"set -e\nmkdir tree\n{unpack}\n{_TO_DISK}"
    mkfs = programs.find("mkfs.ext4")
    programs.run([*programs.as_root(), "sh", "-c", script, "sh", mkfs, _SIZE], watch, cwd=into)


def _convert(folder: Path, old: str, new: str, watch: Watch) -> None:
    formats = f"-f{old.rpartition('.')[2]}", f"-O{new.rpartition('.')[2]}"
    programs.run(["qemu-img", "convert", *formats, old, new], watch, cwd=folder)
    (folder / old).unlink()
