"""Guests that were booted once, warmed up and saved, so that every later start is the same and quick.

Swap is turned on after a restore. A container, or a user's login, is added to a saved guest and saved again.
"""

import dataclasses
import json
import secrets
import shlex
import time
from contextlib import suppress
from pathlib import Path

from verifleet import agent_source
from verifleet.lab import boot, cache, clock, image, initramfs, kvm, layers, qemu, slots, standby, storage
from verifleet.lab.access import CONTAINER, into_container
from verifleet.lab.boot import Parts
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Watch

_SWAP_FILE = "/swapfile"
_BOOTS = 3
_SETTLING_SECONDS = 1  # for the last login to be cleared away, which every restore would otherwise repeat

_STANDBY = f"exec python3 -I -S -c {shlex.quote(Path(standby.__file__).read_text())}"
_CONTAINER_ROOT = "/srv/container"
_MODULES = (
    "argparse, base64, contextlib, ctypes, dataclasses, enum, fcntl, glob, hashlib, json, mmap, pathlib, "
    "platform, queue, runpy, select, selectors, shlex, shutil, signal, socket, subprocess, tempfile, "
    "threading, traceback, typing, uuid, zipfile, zipimport, zlib"
)
_WARM_USER = "systemd-run --user --scope --quiet -p Delegate=yes true || true"
_WARM_ROOT = f"""
systemctl is-system-running --wait >/dev/null || true
dmesg -n warn
config=/usr/lib/modules/$(uname -r)/config
[ ! -e "$config" ] || ln -s "$config" "/boot/config-$(uname -r)"
fallocate -l 262148K {_SWAP_FILE} && chmod 600 {_SWAP_FILE} && mkswap -q {_SWAP_FILE}
python3 -c 'import {_MODULES}'
systemd-run --scope --quiet -p Delegate=yes busctl --version >/dev/null
loginctl terminate-user user || true
systemctl stop user@1000.service user-runtime-dir@1000.service
sync
{_STANDBY} "$port"
"""
_CONTAINER_FLAGS = {
    "unprivileged": "",
    "privileged": "--privileged",
    "host-cgroupns": "--privileged --cgroupns=host",
}


def _second_standby(spec: GuestSpec) -> str | None:
    """Its socket, as root sees it. None if verifiers run as root, outside any container."""
    if spec.container:
        return _CONTAINER_ROOT + standby.SECOND
    return None if spec.login == "root" else standby.SECOND


def _addition(spec: GuestSpec) -> str:
    """What the guest's SSH login runs to add a container or a user's session, if it has either."""
    if not spec.container:
        return _STANDBY if _second_standby(spec) else ""
    return f"""
podman run --detach --name {CONTAINER} --init --network=none --log-driver=none --shm-size=384m \\
    --volume /usr:/usr:ro {_CONTAINER_FLAGS[spec.container]} --rootfs {_CONTAINER_ROOT} sleep infinity
{shlex.join([*into_container(spec, "-i"), "sh", "-c", _STANDBY])}
sync
"""


def _agent() -> bytes:
    """For a standby to import. No cache key covers it: a guest with an older one is only slower to start."""
    parts = agent_source.boot_code("load"), agent_source.bundle(compile_verifiers=True)
    return b"".join(map(agent_source.sized, parts))


def gather(spec: GuestSpec, watch: Watch) -> Parts:
    """Fetch or build whatever the guest is made from."""
    qemu.version(spec.arch)  # a missing QEMU should not cost a download first
    slots.require_memory(spec)
    if spec.pin:
        kernel = resolving.pinned(spec.kernel_spec, spec.pin, watch)
    else:
        kernel = resolving.ensure(spec.kernel_spec, watch)
    base = image.ensure(spec.arch, watch)
    accelerated = kvm.works(spec.arch, kernel, watch)
    return Parts(spec, kernel, base, layers.ensure(spec, base, watch), _hardware(spec, accelerated))


def cached(spec: GuestSpec, accelerated: bool | None) -> list[cache.Entry]:
    """The guest as it was saved with KVM or without. With None, both."""
    kernel, base = resolving.cached(spec.kernel_spec), image.cached(spec.arch)
    layer = base and layers.cached(spec, base)
    if kernel is None or base is None or layer is None:
        return []
    choices = (True, False) if accelerated is None else (accelerated,)
    places = (place(Parts(spec, kernel, base, layer, _hardware(spec, choice))) for choice in choices)
    return list(filter(None, map(cache.lookup, places)))


def _hardware(spec: GuestSpec, accelerated: bool) -> qemu.Hardware:
    return qemu.Hardware(accelerated, spec.arch, spec.cpus, spec.memory, spec.disks)


def place(parts: Parts) -> Path:
    return storage.folder("saved") / cache.key(
        parts.kernel.digest,
        parts.layer.digest,
        parts.cmdline(),
        initramfs.INIT,
        parts.hardware.command(),
        parts.hardware.disks(Path("root"), Path("modules")),
        parts.hardware.ports(),
        kvm.machine_identity()
        if parts.hardware.kvm
        else [qemu.version(parts.spec.arch), clock.counter_speed()],
        [_WARM_USER, _WARM_ROOT, _addition(parts.spec)],
    )


def bare(parts: Parts) -> Parts:
    return dataclasses.replace(parts, spec=parts.spec.bare)


def ensure(parts: Parts, watch: Watch) -> cache.Entry:
    """Takes a slot while it holds the entry's lock, so never call it with a slot in hand."""
    spec = parts.spec

    def keep(started: boot.Started, into: Path) -> str:
        watch.say("saving the guest")
        started.machine.save(watch)
        for name in (qemu.DISK, *parts.hardware.spares):
            (started.machine.folder / name).rename(into / name)
        return " ".join(filter(None, [parts.kernel.label, spec.cgroup, spec.cmdline, spec.container]))

    def from_cold(into: Path) -> str:
        for _ in range(_BOOTS - 1):
            with suppress(clock.WrongClock):
                return boot_once(into)
            watch.say("its clock runs wrong")
        return boot_once(into)

    def boot_once(into: Path) -> str:
        with slots.slot(watch, slots.weight(spec)):
            watch.say(f"booting {parts.kernel.label} for the first time")
            with boot.cold(parts, watch) as started:
                watch.say("warming the guest up")
                started.command(_WARM_USER, "The guest booted but takes no login", watch, user="user")
                port = f"port=/dev/{parts.hardware.architecture.wake_port}"
                failure = "The guest booted but could not be set up"
                started.command(port + _WARM_ROOT, failure, watch, given=_agent())
                clock.check(started, _SETTLING_SECONDS, watch)
                return keep(started, into)

    def from_bare(into: Path) -> str:
        base = ensure(bare(parts), watch)
        with slots.slot(watch, slots.weight(spec)), boot.restored(parts, base, watch) as started:
            what = "container" if spec.container else "user's session"
            watch.say(f"starting the {what}")
            failure = f"The {what} did not start"
            started.command(_addition(spec), failure, watch, user=started.guest.user, given=_agent())
            watch.pause(_SETTLING_SECONDS)
            return keep(started, into)

    return cache.ensure(place(parts), "the saved guest", from_bare if _addition(spec) else from_cold, watch)


def wake(started: boot.Started, watch: Watch, code: str = "") -> None:
    """Finish a restored guest: its clock resumed where it was saved, and its swap is off.

    With Python `code`, the first caller of its direct port who knows the password talks to that.
    """
    spec = started.guest.spec
    order = {
        "time": time.time(),
        "seed": secrets.token_hex(32),
        "swap": _SWAP_FILE if spec.swap else None,
        "second": _second_standby(spec),
        "code": code,
        "password": started.password,
    }
    answer = started.machine.converse(json.dumps(order), boot.patience(spec), watch)
    if answer != "awake":
        raise started.machine.lost(f"The restored guest did not wake up ({answer or 'no answer'})")
