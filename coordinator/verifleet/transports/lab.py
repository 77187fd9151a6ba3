"""A lab guest: started for one connection, and thrown away afterwards."""

import shlex
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from verifleet.errors import Unreachable
from verifleet.hosts.host import Host
from verifleet.lab import guests, kept
from verifleet.lab.access import Guest
from verifleet.lab.boot import Started
from verifleet.lab.watch import GuestLost, LabError, Watch, on_terminal
from verifleet.results.text import plain
from verifleet.transports.link import FIRST_CODE, Death, Link
from verifleet.transports.ssh_config import Login
from verifleet_agent.contract.faults import COMPLAINT_LENGTH, fault_in
from verifleet_agent.contract.messages import KernelReport

# A guest that died is noticed at once, so these are only for one that is frozen, or slowed by other work.
_PATIENCE = 60.0
_CONNECT_SECONDS = 120.0
_DYING_SECONDS = 2.0


class _SocketLink(Link):
    def __init__(self, wire: socket.socket) -> None:
        self._wire = wire

    def send(self, data: bytes) -> None:
        self._wire.settimeout(self.patience)
        try:
            self._wire.sendall(data)
        except OSError as error:
            raise Unreachable(f"the connection was lost: {error}") from None

    def receive(self, timeout: float) -> bytes | None:
        self._wire.settimeout(timeout)
        try:
            return self._wire.recv(1 << 16)
        except TimeoutError:
            return None
        except OSError:
            return b""


class LabLink(Link):
    patience = _PATIENCE
    replaceable = True

    def __init__(self, guest: Guest, wire: Link) -> None:
        self._guest, self._wire = guest, wire
        self._console, self._console_start = guest.console, guest.console.size
        self._searched_to = self._console_start
        self._printed: Counter[str] = Counter()  # the faults on the console
        self._reported: Counter[str] = Counter()  # the faults that some result already has
        wire.patience = self.patience

    def send(self, data: bytes) -> None:
        self._wire.send(data)

    def receive(self, timeout: float) -> bytes | None:
        return self._wire.receive(timeout)

    @property
    def complaints(self) -> str:
        return self._wire.complaints

    def complete(self, report: KernelReport) -> KernelReport:
        """A user or a container cannot read the kernel's log, but the console shows its faults."""
        if report.complaints is None and (faults := self._new_faults()):
            report = replace(report, complaints=faults)
        self._reported.update(report.complaints or ())
        return report

    def last_words(self) -> str:
        """Empty if the guest has printed nothing since it was reached."""
        return _last_words(said) if (said := "\n".join(self._console.since(self._console_start))) else ""

    def _new_faults(self) -> list[str]:
        for line, end in self._console.whole_lines(self._searched_to):
            self._searched_to = end
            if fault_in(complaint := line[:COMPLAINT_LENGTH]):
                self._printed[complaint] += 1
        return list((self._printed - self._reported).elements())

    def post_mortem(self) -> Death:
        """There always is one: even a guest that still runs is about to go, and its journal with it."""
        deadline = time.monotonic() + _DYING_SECONDS
        while self._guest.alive() and time.monotonic() < deadline:
            time.sleep(0.05)
        if panic := self._console.panic():
            reason = f"the guest crashed during this verifier: {panic}"
        elif self._guest.alive():
            reason = "the guest or its agent stopped answering during this verifier"
        else:
            reason = "the guest stopped during this verifier"
        reports = [*self._new_faults(), *filter(None, [panic])]
        console = f"{self._console.tail(200)}\n{self.complaints}".strip().encode()
        return Death(reason, console, tuple(dict.fromkeys(reports)))


@contextmanager
def connect(host: Host, command: Sequence[str], stop: threading.Event) -> Iterator[Link]:
    assert host.guest
    code = "" if host.via or host.python else FIRST_CODE
    timeout = max(host.connect_timeout, _CONNECT_SECONDS)

    with ExitStack() as stack:
        try:
            watch = Watch(stop, on_terminal(host.name))
            up = stack.enter_context(
                guests.started(host.guest, watch, idle=False, tied=not host.keep_failed, code=code)
            )
        except GuestLost as lost:
            advice = "Check its kernel and cmdline."
            if not host.other_kernel:  # `lab build` would boot the configured one
                advice += f" `verifleet lab build {shlex.quote(host.name)}` shows more of the console."
            raise _with_console(lost, _last_words(lost.console), advice) from None
        link = stack.enter_context(_direct(up) if code else _over_ssh(up.guest, command, timeout))
        try:
            yield link
        except Unreachable as lost:
            if stop.is_set() or not (said := link.last_words()):
                raise
            raise _with_console(lost, said, lost.next_step) from None
        finally:
            if host.keep_failed and link.saw_failure:
                _keep(host.name, up)


def _with_console(lost: Unreachable, last_words: str, next_step: str) -> Unreachable:
    return Unreachable(f"{lost.cause}. The end of its console:\n{last_words}", next_step)


def _keep(name: str, up: Started) -> None:
    try:
        if not up.guest.alive():
            raise LabError("It has stopped; `verifleet show` has the end of its console")
        kept.keep_failed(name, up)
    except LabError as error:
        sys.stderr.write(plain(f"{name}: its guest could not be kept. {error.cause}.") + "\n")
    else:
        hint = f"`verifleet lab ssh {shlex.quote(name)}` enters it, and `verifleet lab down` ends it"
        sys.stderr.write(plain(f"{name}: its guest is kept. {hint}.") + "\n")


@contextmanager
def _direct(up: Started) -> Iterator[LabLink]:
    """To the Python that was saved with the guest."""
    with socket.socket() as wire:
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wire.connect_ex((up.guest.address, up.direct_port))  # if that fails, so does the first send
        link = LabLink(up.guest, _SocketLink(wire))
        link.send(up.password.encode())
        yield link


@contextmanager
def _over_ssh(guest: Guest, command: Sequence[str], timeout: float) -> Iterator[LabLink]:
    """Starts `command` where a running guest's verifiers run."""
    from verifleet.transports import ssh_fabric

    # Built by hand, so that nothing in the user's ssh configuration can redirect it.
    login = Login(
        guest.address, guest.port, guest.user, (str(guest.identity_file),), (str(guest.known_hosts),)
    )
    with ssh_fabric.log_in(login, [*guest.via, *command], timeout) as wire:
        yield LabLink(guest, wire)


def _last_words(console: str) -> str:
    """What led up to a panic says more than the registers that follow it."""
    lines = console.splitlines() or ["(empty)"]
    end = next((number for number, line in enumerate(lines, 1) if "Kernel panic" in line), len(lines))
    return "\n".join(lines[:end][-8:])
