"""One QEMU process: its hardware, its monitor and its end."""

import asyncio
import contextlib
import functools
import json
import os
import re
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from verifleet.lab import console, programs, standby
from verifleet.lab.architectures import ARCHITECTURES, Architecture
from verifleet.lab.watch import GuestLost, Watch
from verifleet.lab.workdirs import Workdir
from verifleet_agent.contract.facts import SPARE_SERIAL

DISK = "disk.qcow2"
_FORWARDED = (22, standby.PORT)
# For a guest that may be kept, since a death signal cannot be taken back from outside.
# It kills QEMU when our end of its input closes, unless it was sent a line first.
_LIFELINE = 'exec 3<&0; (read -r kept <&3 || kill -9 0) & exec "$@"'


@dataclass(frozen=True)
class Hardware:
    kvm: bool
    arch: str = "amd64"
    cpus: int = 1
    memory: int = 1024
    spare_disks: int = 0

    @property
    def architecture(self) -> Architecture:
        return ARCHITECTURES[self.arch]

    @property
    def cmdline(self) -> str:
        """With -no-reboot, panic=-1 turns a panic into QEMU's exit."""
        # The emulator translates a program again for each address that it is loaded at.
        fixed_addresses = "" if self.kvm else " norandmaps"
        return f"console={self.architecture.console} panic=-1 no_timer_check{fixed_addresses}"

    @property
    def spares(self) -> list[str]:
        return [f"spare{number}.qcow2" for number in range(self.spare_disks)]

    def command(self) -> list[str]:
        arch = self.architecture
        accelerator, cpu = ("kvm", "host") if self.kvm else ("tcg,tb-size=192", arch.emulated_cpu)
        # The firmware tells a kernel without ACPI of only one CPU in each socket.
        sockets = f",sockets={self.cpus}" if self.arch == "amd64" and self.cpus > 1 else ""
        return [
            arch.qemu,
            *("-nodefaults", "-no-user-config", "-display", "none", "-no-reboot", "-sandbox", "on"),
            *("-machine", arch.board, "-accel", accelerator, "-cpu", cpu),
            *("-smp", f"{self.cpus}{sockets}", "-m", str(self.memory), "-serial", f"file:{console.FILE}"),
        ]

    def disks(self, root_image: Path, read_only: Path) -> list[str]:
        """vda, over the root image; vdb; and the spare ones."""

        def file(path: Path | str, **more: object) -> dict[str, object]:
            return {"driver": "file", "filename": str(path), **more}

        def writable(name: str, **more: object) -> dict[str, object]:
            return {"driver": "qcow2", "file": file(name), "cache": {"no-flush": True}, **more}

        # By default a full disk would pause the guest without a word.
        drives = [
            (writable(DISK, backing={"driver": "qcow2", "file": file(root_image)}), ",werror=report"),
            (file(read_only, **{"read-only": True}), ""),
            *(
                (writable(name), f",werror=report,serial={SPARE_SERIAL}{n}")
                for n, name in enumerate(self.spares)
            ),
        ]
        arguments = []
        for number, (drive, options) in enumerate(drives):
            arguments += ["-blockdev", json.dumps({"node-name": f"disk{number}", **drive})]
            arguments += ["-device", f"virtio-blk-pci,drive=disk{number}{options}"]
        return arguments

    def ports(self) -> list[str]:
        """A second serial line, and a network on which only the forwarded ports exist."""
        # Port 0 lets the kernel choose, so there is no race for a free one.
        forwards = "".join(f",hostfwd=tcp:127.0.0.1:0-:{port}" for port in _FORWARDED)
        return [
            *("-netdev", f"user,id=net,restrict=on,ipv6=off{forwards}"),
            *("-device", "virtio-net-pci,netdev=net,romfile="),
            *("-chardev", "socket,id=wake,path=wake,server=on,wait=off"),
            *("-device", f"{self.architecture.wake_device},chardev=wake"),
        ]


@functools.cache
def _version(program: str) -> str:
    return programs.run([program, "--version"], Watch()).partition("\n")[0]


def version(arch: str = "amd64") -> str:
    return _version(programs.find(ARCHITECTURES[arch].qemu))


class Machine:
    """Made by `start`."""

    def __init__(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder, self.pid = folder, process.pid
        self.console = console.Console(folder)
        self._process = process
        self._kept = False

    def running(self) -> bool:
        return self._process.returncode is None

    def lost(self, what: str) -> GuestLost:
        why = self.console.panic()
        return GuestLost(f"{what}: {why}" if why else what, self.console.tail(80 if why else 40))

    def monitor(self, command: str, watch: Watch) -> str:
        """Run one command of QEMU's human monitor."""
        from qemu.qmp import QMPClient, QMPError

        async def ask(address: str) -> str:
            client = QMPClient()
            await client.connect(address)
            try:
                return str(await client.execute("human-monitor-command", {"command-line": command}))
            finally:
                await client.disconnect()

        async def interruptibly(address: str) -> str:
            task = asyncio.create_task(ask(address))
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                watch.pause(0)
                if not self.running():
                    raise EOFError
            return task.result()

        try:
            with _address(self.folder, "monitor") as address:
                return asyncio.run(interruptibly(address))
        except (QMPError, EOFError, ConnectionError) as error:
            self.stop()
            raise self.lost("QEMU stopped") from error

    def forwarded_ports(self, watch: Watch) -> list[int]:
        """This machine's ports that lead to the guest's sshd, and to its waiting Python."""
        table = self.monitor("info usernet", watch)
        found = {its: ours for ours, its in re.findall(r"FORWARD\].*127\.0\.0\.1 +(\d+) +\S+ +(\d+)", table)}
        if len(found) != len(_FORWARDED):
            raise self.lost("QEMU forwarded no port")
        return [int(found[str(port)]) for port in _FORWARDED]

    def converse(self, line: str, patience: float, watch: Watch) -> str | None:
        """Send a line to the guest's second serial port, and read one back if it comes."""
        deadline = time.monotonic() + patience
        answer = b""
        with socket.socket(socket.AF_UNIX) as port, contextlib.suppress(ConnectionError):
            with _address(self.folder, "wake") as address:
                port.connect(address)
            port.sendall(line.encode() + b"\n")
            port.settimeout(0.1)
            while self.running() and time.monotonic() < deadline:
                with contextlib.suppress(TimeoutError):
                    answer += port.recv(4096)
                if b"\n" in answer:
                    return answer.decode(errors="replace").strip()
                watch.pause(0)
        return None

    def save(self, watch: Watch) -> None:
        """Write the guest's memory into its disk, and end it."""
        self.monitor("stop", watch)
        if complaint := self.monitor("savevm ready", watch).strip():
            raise self.lost(f"QEMU could not save the guest ({complaint})")
        self._process.terminate()  # on TERM, QEMU closes its disks in good order
        while self.running():
            watch.pause(0.02)

    def keep(self) -> None:
        """Let a machine that was started untied outlive this process."""
        assert self._process.stdin
        self._process.stdin.write(b"\n")
        self._kept = True

    def stop(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        if not self._kept:
            self._process.kill()
            self._process.wait()


@contextlib.contextmanager
def _address(folder: Path, name: str) -> Iterator[str]:
    """A socket's path may have 107 bytes, and the cache's may be longer."""
    descriptor = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/{name}"
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def start(workdir: Workdir, qemu: list[str], *, tied: bool = True) -> Iterator[Machine]:
    """Run QEMU until the block ends. Only an untied machine can be kept beyond it."""
    folder = workdir.path
    (folder / console.FILE).touch()
    started: Future[subprocess.Popen[bytes]] = Future()
    with socket.socket(socket.AF_UNIX) as listener, (folder / console.QEMU_LOG).open("wb") as log:
        with _address(folder, "monitor") as address:
            listener.bind(address)
        listener.listen()
        argv = [
            programs.find(qemu[0]),
            *qemu[1:],
            *("-mon", "chardev=monitor,mode=control"),
            *("-chardev", f"socket,id=monitor,fd={listener.fileno()},server=on,wait=off"),
        ]
        command = programs.tied(argv, "KILL") if tied else ["/bin/sh", "-c", _LIFELINE, "sh", *argv]

        def parent() -> None:
            # The death signal comes when the starting thread ends, so that thread does nothing else.
            try:
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=(listener.fileno(), workdir.lock),
                    start_new_session=True,
                )
            except BaseException as error:
                started.set_exception(error)
            else:
                started.set_result(process)
                process.wait()

        threading.Thread(target=parent, name="qemu-parent", daemon=True).start()
        machine = Machine(folder, started.result())
    try:
        yield machine
    finally:
        machine.stop()
