"""The coordinator's end of the conversation with one agent, over any link."""

import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event

import msgspec

from verifleet import agent_source, transports
from verifleet.errors import Unreachable, VerifleetError
from verifleet.hosts.host import Host
from verifleet.runs.transfer import Transfer
from verifleet.transports.link import FIRST_CODE, Link
from verifleet_agent import boot
from verifleet_agent.contract.messages import MARK, Batch, Hello, Outcome, ProbeRequest, Want
from verifleet_agent.contract.verdicts import Cause, Obstacle

MAX_MESSAGE_BYTES = 256 << 20  # the results of both streams and of a report, at their limits
PYTHONS = ("python3", *(f"python3.{n}" for n in range(15, 7, -1)), "/usr/libexec/platform-python", "python")

_POLL_SECONDS = 0.25
# Like FIRST_CODE, one line without backslashes or `!`, so that any login shell passes it on unchanged.
# 97 is a Python that is too old, 2 is Python 2 refusing -I, and 126 and 127 are broken shims.
_FIND_PYTHON = (
    'code=$1; shift; for p in "$@"; do command -v "$p" >/dev/null 2>&1 || continue; "$p" -I -S -c "$code"; '
    's=$?; case $s in 2|97) old="$old $("$p" -V 2>&1)";; 126|127) ;; *) exit $s;; esac; done; '
    'echo "verifleet found no python:$old" >&2; exit 127'
)
_SUDO_PASSWORD = r"sudo.*: .*((password|terminal|authentication) is required|no tty)|\[sudo\] password"


class HostBlocked(VerifleetError):
    """The host answers, but no agent can run there."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.reason, obstacle.remedy)
        self.obstacle = obstacle


@dataclass(frozen=True)
class _Message:
    boot: str | None = None
    hello: Hello | None = None
    result: Outcome | None = None
    want: Want | None = None
    done: str | None = None
    fault: str | None = None


_DECODER = msgspec.json.Decoder(_Message)


@contextmanager
def open_agent(host: Host, stop: Event) -> Iterator["Agent"]:
    command = [
        *host.via,
        "sh",
        "-c",
        _FIND_PYTHON,
        "sh",
        FIRST_CODE,
        *([host.python] if host.python else PYTHONS),
    ]
    with transports.connect(host, command, stop) as link:
        agent = Agent(host, link, stop)
        agent.start()
        yield agent


class Agent:
    """Every method raises Unreachable once the agent has gone, fallen silent or talked nonsense."""

    def __init__(self, host: Host, link: Link, stop: Event) -> None:
        self.link = link
        self._host = host
        self._stop = stop
        self._partial = bytearray()
        self._noise = b""  # the last line that was not the agent's, such as a login's refusal
        self._messages: deque[_Message] = deque()
        self._heard = time.monotonic()
        self._patience = max(link.patience * max(1, host.timeout_factor), host.connect_timeout)

    def start(self) -> None:
        try:
            self._next()
        except Unreachable as error:
            raise self._why_no_start() or error from None
        state_dir = self._host.state_dir or self.link.state_dir
        self._send_sized(agent_source.boot_code("start", state_dir))
        answer = self._next().boot
        if answer == boot.SEND:
            self._send_sized(agent_source.bundle(compile_verifiers=bool(self._host.guest)))
        elif answer != boot.CACHED:
            where = state_dir or "its home or a temporary folder"
            reason = f"the login has no private, writable folder in {where} for the agent's journal"
            raise HostBlocked(
                Obstacle(Cause.READ_ONLY, reason, "Set state_dir to a folder that only it can write")
            )

    def probe(self, asked: list[str]) -> Hello:
        host = self._host
        settings = replace(
            host.settings, cgroup_parent=host.settings.cgroup_parent or self.link.cgroup_parent
        )
        self._send("probe", ProbeRequest(settings, asked, host.definitions.only(asked), host.timeout_factor))
        while not (hello := self._next().hello):
            pass
        return hello

    def run(self, batch: Batch, transfer: Transfer, *, withdraw: bool = False) -> Iterator[list[Outcome]]:
        """Results in the groups in which they arrive. Once `stop` is set, the batch is cancelled.

        With `withdraw`, only finished jobs are collected, and the others will never start.
        """
        self._send("withdraw" if withdraw else "run", batch)
        cancelled = False
        wants: deque[Want] = deque()
        while True:
            if self._stop.is_set() and not cancelled:
                self._send("cancel", batch.id)
                cancelled = True
            self._listen()
            arrived = list(self._messages)
            self._messages.clear()
            if results := [message.result for message in arrived if message.result]:
                yield results
                self._heard = time.monotonic()  # a slow commit is not the host's silence
            for message in arrived:
                _raise_fault(message)
                if message.done == batch.id:
                    return
            wants.extend(message.want for message in arrived if message.want)
            while wants and not (self._stop.is_set() or self.link.is_congested):
                self._send("piece", *transfer.answer(wants.popleft()))

    def confirm(self, batch: str) -> None:
        """Lets the host forget the batch's results."""
        self._send("confirm", batch)

    def _send(self, kind: str, body: object, data: bytes = b"") -> None:
        self.link.send(b"%s\n%s" % (msgspec.json.encode({kind: body}), data))
        self._heard = time.monotonic()

    def _send_sized(self, data: bytes) -> None:
        self.link.send(agent_source.sized(data))
        self._heard = time.monotonic()

    def _next(self) -> _Message:
        while not self._messages:
            if self._stop.is_set():
                raise Unreachable("the run was interrupted")
            self._listen()
        return _raise_fault(self._messages.popleft())

    def _listen(self) -> None:
        data = self.link.receive(_POLL_SECONDS)
        if data == b"":
            noise = (b"" if MARK in self._partial else self._partial.strip()) or self._noise
            last_words = (self.link.complaints.rpartition("\n")[2] or noise.decode(errors="replace"))[-300:]
            raise Unreachable(f"the connection closed{f': {last_words}' if last_words else ''}")
        *lines, rest = (data or b"").split(b"\n")
        if lines:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        if len(self._partial) > MAX_MESSAGE_BYTES:
            raise Unreachable(f"the host sent a line of more than {MAX_MESSAGE_BYTES >> 20} MiB")
        for line in lines:
            _, mark, message = line.rpartition(MARK)
            if mark and message.startswith(b'{"'):
                self._messages.append(_decode(message))
                self._heard, self._noise = time.monotonic(), b""
            else:
                self._noise = line.strip() or self._noise
        if rest and self._partial.startswith(MARK):  # a long message on a slow link
            self._heard = time.monotonic()
        if time.monotonic() - max(self._heard, self.link.excused) > self._patience:
            raise Unreachable(f"the host was silent for {self._patience:g} s")

    def _why_no_start(self) -> HostBlocked | None:
        said = self.link.complaints
        if missing := re.search(r"verifleet found no python:(.*)", said):
            seen = ", ".join(dict.fromkeys(re.findall(r"Python [0-9.]+", missing[1])))
            reason = f"the host has only {seen}" if seen else f"{self._host.python or 'Python'} was not found"
            remedy = "Install Python 3.8 or later there, or set python to its path"
            return HostBlocked(Obstacle(Cause.MISSING_PROGRAM, reason, remedy))
        if re.search(_SUDO_PASSWORD, said):
            remedy = "Give the login a NOPASSWD rule in sudoers, or log in as root"
            return HostBlocked(Obstacle(Cause.NO_PRIVILEGE, "sudo wants a password", remedy))
        if re.search(r"(?m)^Password:|^doas: Auth\w+ required", said):
            remedy = "Let the login change user without one, or log in as that user"
            return HostBlocked(Obstacle(Cause.NO_PRIVILEGE, "the command in via wants a password", remedy))
        return None


def _decode(line: bytes) -> _Message:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return _Message(fault=f"it sent a malformed message ({error})")


def _raise_fault(message: _Message) -> _Message:
    if message.fault is not None:
        raise Unreachable(f"the agent failed: {message.fault[:300]}")
    return message
