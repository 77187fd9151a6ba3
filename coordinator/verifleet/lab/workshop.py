"""Running a script inside a root image, in a guest that boots for nothing else.

Packages' own scripts then need neither root nor binfmt_misc on this machine, and cannot touch it.
"""

import re
import time
from pathlib import Path

from verifleet.lab import disks, initramfs, kvm, programs, qemu, slots, storage, workdirs
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import LabError, Watch

_LONGEST = 3600.0
_FINISHED = "lab: the script has finished"
_INIT = f"""{initramfs.PRELUDE}set -e
/busybox mount -t ext4 -o noatime /dev/vda /root
/busybox mkdir -p /root/mnt /root/proc /root/sys /root/dev
/busybox mount -t ext4 -o ro /dev/vdb /root/mnt
/busybox mount -t proc proc /root/proc
/busybox mount -t sysfs sys /root/sys
/busybox mount -o bind /dev /root/dev
/busybox ln -s /proc/self/fd /dev/fd
/busybox date -s "@$now"
export PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive
/busybox chroot /root /bin/sh -e /mnt/script </dev/null || /busybox reboot -f
/busybox mount -t ext4 -o remount,ro /dev/vda /root
echo "{_FINISHED}"
/busybox reboot -f
"""
# Installs the packages in a folder, and starts none of their services.
INSTALL = """
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
set -- /mnt/packages/*.deb
[ ! -e "$1" ] || apt-get install --yes --no-install-recommends --no-remove -oDpkg::Use-Pty=0 "$@"
rm /usr/sbin/policy-rc.d
"""


def decompress(supplies: Path, watch: Watch) -> None:
    """Repacks the packages in a folder, since an emulated guest takes ten times as long to undo their xz."""
    script = (
        "for package; do rm -rf unpacked; "
        'dpkg-deb -R "$package" unpacked && dpkg-deb --nocheck -Znone -b unpacked "$package" || exit; done; '
        "rm -rf unpacked"
    )
    packages = supplies.rglob("*.deb")
    programs.run([*programs.as_root(), "sh", "-c", script, "sh", *packages], watch, cwd=supplies)


def work(
    arch: str, base: Path, busybox: Path, supplies: Path, script: str, result: Path, watch: Watch
) -> None:
    """Writes the script's changes as an overlay on `base`. The script finds the folder `supplies` at /mnt."""
    spec = GuestSpec(arch=arch)
    kernel = resolving.ensure(spec.kernel_spec, watch)
    hardware = qemu.Hardware(kvm.works(arch, kernel, watch), arch)
    (supplies / "script").write_text(script)
    with slots.slot(watch, slots.weight(spec)), workdirs.claim() as workdir:
        folder = workdir.path
        disks.of_folder(supplies, folder / "supplies.ext4", watch)
        storage.remove(supplies)
        disks.overlay(base, folder / qemu.DISK, watch)
        (folder / "initramfs").write_bytes(initramfs.build(kernel, busybox, _INIT))
        command = [
            *hardware.command(),
            *hardware.disks(base, folder / "supplies.ext4"),
            *("-kernel", str(kernel.path / "vmlinuz"), "-initrd", "initramfs"),
            *("-append", f"{hardware.cmdline} quiet mitigations=off now={time.time():.0f}"),
        ]
        with qemu.start(workdir, command) as machine:
            deadline = time.monotonic() + _LONGEST
            while machine.running() and time.monotonic() < deadline:
                watch.pause(0.1)
        console = machine.console.tail(400)
        if _FINISHED not in console:
            errors = re.findall(r"(?m)^(?:E: |dpkg: error|lab: ).*(?:\n .*)?", console)
            last_words = console.partition("Kernel panic")[0].splitlines()[-3:]
            said = " ".join(word for line in errors[:1] or last_words for word in line.split())
            raise LabError(
                f"Packages could not be installed in the guest: {said}", "Check the host's packages."
            )
        (folder / qemu.DISK).rename(result)
