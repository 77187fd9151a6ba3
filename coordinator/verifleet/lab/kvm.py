"""Whether KVM works here. /dev/kvm can open and still never run a guest, so only a boot proves it."""

import os
import platform
import re
import time
from pathlib import Path

from verifleet.lab import cache, locks, qemu, storage, workdirs
from verifleet.lab.watch import Watch

_TRIAL_SECONDS = 10


def machine_identity() -> str:
    """Changes when the verdict might, or when a guest saved under KVM might not restore."""
    cpu = re.findall(r"^(?:model name|flags).*", storage.recall(Path("/proc/cpuinfo")), re.MULTILINE)[:2]
    return cache.key(platform.release(), cpu, qemu.version())


def remembered(arch: str = "amd64") -> bool | None:
    """None until a trial has been made."""
    if (arch, platform.machine()) != ("amd64", "x86_64") or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    return {"works": True, "fails": False}.get(storage.recall(storage.folder("kvm") / machine_identity()))


def forget() -> None:
    (storage.folder("kvm") / machine_identity()).unlink(missing_ok=True)


def works(arch: str, kernel: cache.Entry, watch: Watch) -> bool:
    if (known := remembered(arch)) is not None:
        return known
    with locks.locked("kvm", watch, waiting="waiting for the trial of KVM"):
        if (known := remembered()) is not None:
            return known
        watch.say("trying KVM")
        verdict = trial(qemu.Hardware(kvm=True), kernel, _TRIAL_SECONDS, watch)
        storage.note(storage.folder("kvm") / machine_identity(), "works" if verdict else "fails")
        return verdict


def trial(hardware: qemu.Hardware, kernel: cache.Entry, seconds: float, watch: Watch) -> bool:
    """A kernel with no disk that gets as far as asking for one has shown that it can run."""
    boot = ["-kernel", str(kernel.path / "vmlinuz"), "-append", hardware.cmdline]
    with workdirs.claim() as workdir, qemu.start(workdir, [*hardware.command(), *boot]) as machine:
        deadline = time.monotonic() + seconds
        while machine.running() and time.monotonic() < deadline:
            watch.pause()
        return "Unable to mount root" in (machine.console.panic() or "")
