"""Starting a guest, from cold or from a saved state, up to the point where it takes a login."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from verifleet.lab import access, cache, disks, initramfs, programs, qemu, storage, workdirs
from verifleet.lab.access import Guest
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Watch

PATIENCE = 60.0  # seconds that a booting guest may stay silent
_LONGEST = 10  # times PATIENCE, for a boot that never stops printing or one command in the guest
_SPARE_SIZE = "1G"
_LISTENING = "lab: sshd is listening"
_TUNING = "psi=1 random.trust_cpu=on cryptomgr.notests tsc=reliable"
_CGROUP_MODES = {
    "v2": "",
    "hybrid": "systemd.unified_cgroup_hierarchy=0",
    "v1": "systemd.unified_cgroup_hierarchy=0 systemd.legacy_systemd_cgroup_controller=1",
}


@dataclass(frozen=True)
class Parts:
    """Everything that a guest is started from."""

    spec: GuestSpec
    kernel: cache.Entry
    image: cache.Entry
    layer: cache.Entry  # the image itself, unless the host has packages
    hardware: qemu.Hardware

    def cmdline(self) -> str:
        words = (self.hardware.cmdline, _TUNING, _CGROUP_MODES[self.spec.cgroup], self.spec.cmdline)
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Started:
    guest: Guest
    machine: qemu.Machine
    direct_port: int
    password: str = field(default_factory=secrets.token_hex, repr=False)

    def command(
        self, script: str, failure: str, watch: Watch, user: str = "root", given: bytes = b""
    ) -> None:
        """Run shell commands in the guest, with `given` as their input. If they fail, it is of no use."""
        silence = patience(self.guest.spec)
        limit = f"-oServerAliveInterval={int(silence)}", f"-oConnectTimeout={int(silence * 2)}"
        argv = ["timeout", str(silence * _LONGEST), *self.guest.ssh(user, *limit), f"set -e\n{script}"]
        (source := self.guest.folder / "input").write_bytes(given)
        done = programs.attempt(argv, watch, source=source)
        if done.returncode:
            said = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
            raise self.machine.lost(f"{failure} ({said[:300]})")


def patience(spec: GuestSpec) -> float:
    return PATIENCE * max(1, spec.timeout_factor)


@contextmanager
def cold(parts: Parts, watch: Watch) -> Iterator[Started]:
    with workdirs.claim() as workdir:
        storage.require_space(500)
        disks.overlay(parts.layer.path / "root.qcow2", workdir.path / qemu.DISK, watch)
        for name in parts.hardware.spares:
            disks.blank(workdir.path / name, _SPARE_SIZE, watch)
        with _start(parts, workdir, [], watch, tied=True) as started:
            _await_sshd(started.machine, parts.spec, watch)
            yield started


@contextmanager
def restored(parts: Parts, saved: cache.Entry, watch: Watch, *, tied: bool = True) -> Iterator[Started]:
    with workdirs.claim() as workdir:
        storage.require_space(500)
        for name in (qemu.DISK, *parts.hardware.spares):
            shutil.copyfile(saved.path / name, workdir.path / name)
        with _start(parts, workdir, ["-loadvm", "ready"], watch, tied=tied) as started:
            yield started


@contextmanager
def _start(
    parts: Parts, workdir: workdirs.Workdir, extra: list[str], watch: Watch, *, tied: bool
) -> Iterator[Started]:
    (workdir.path / "initramfs").write_bytes(initramfs.build(parts.kernel, parts.image.path / "busybox"))
    arguments = [
        *parts.hardware.command(),
        *parts.hardware.disks(parts.layer.path / "root.qcow2", parts.kernel.path / "modules.ext4"),
        *parts.hardware.ports(),
        *("-kernel", str(parts.kernel.path / "vmlinuz"), "-initrd", "initramfs", "-append", parts.cmdline()),
        *extra,
    ]
    with qemu.start(workdir, arguments, tied=tied) as machine:
        ssh, direct = machine.forwarded_ports(watch)
        yield Started(access.admit(parts.spec, machine, ssh, parts.image), machine, direct)


def _await_sshd(machine: qemu.Machine, spec: GuestSpec, watch: Watch) -> None:
    began = last_heard = time.monotonic()
    printed = 0
    while True:
        now, silence = time.monotonic(), patience(spec)
        if not machine.running():
            raise machine.lost("The guest stopped while it was booting")
        if (size := machine.console.size) != printed:
            printed, last_heard = size, now
            if _LISTENING in machine.console.tail(1000):
                return
        if now - last_heard > silence:
            raise machine.lost(f"The guest did not boot: its console has been silent for {silence:.0f} s")
        if now - began > silence * _LONGEST:
            raise machine.lost(f"The guest did not boot in {silence * _LONGEST:.0f} s")
        watch.pause(0.1)
