"""A plain login through Fabric: one connection and one raw channel."""

import logging
import shlex
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import fabric
import paramiko

from verifleet.errors import Unreachable
from verifleet.transports import ssh_config
from verifleet.transports.host_keys import KnownKeys
from verifleet.transports.link import Link
from verifleet.transports.ssh_config import Login
from verifleet.transports.ssh_handshakes import Declined, Dropped, Silent

_PACKET_BYTES = 1 << 15
_FAULTS = (OSError, EOFError, paramiko.SSHException)

logging.getLogger("paramiko").addHandler(logging.NullHandler())


class _ChannelLink(Link):
    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def send(self, data: bytes) -> None:
        self._channel.settimeout(self.patience)
        try:
            done = 0
            while done < len(data):  # not sendall, which copies all the rest after every packet
                sent = self._channel.send(data[done : done + _PACKET_BYTES])
                if not sent:
                    raise EOFError("it was closed")
                done += sent
        except _FAULTS as error:
            raise Unreachable(f"the connection was lost: {str(error) or 'the host takes no data'}") from None

    def receive(self, timeout: float) -> bytes | None:
        self._channel.settimeout(timeout)
        data: bytes | None
        try:
            data = self._channel.recv(1 << 20)
        except TimeoutError:
            data = None
        except _FAULTS:
            data = b""
        with suppress(*_FAULTS):
            if self._channel.recv_stderr_ready():  # left unread, it would stall standard output
                self._overhear(self._channel.recv_stderr(1 << 22))
        return data


class _Wire(socket.socket):
    """Until the command runs, sshd holds a packet back while the one before is not acknowledged.

    Linux would delay that acknowledgement by 40 ms, and forgets being told not to.
    """

    is_logging_in = True

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = super().recv(size, flags)
        if self.is_logging_in:
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return data


@contextmanager
def log_in(login: Login, command: Sequence[str], timeout: float) -> Iterator[Link]:
    keys = KnownKeys(login)
    with ExitStack() as stack:
        try:
            dialled = socket.create_connection((login.hostname, login.port), timeout)
            wire = stack.enter_context(_Wire(fileno=dialled.detach()))
            wire.settimeout(timeout)
            wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection = _connection(login, keys, wire, timeout + 1)
            stack.callback(connection.client.close)
            with _deadline(wire, timeout):
                _open(connection, login, keys)
                channel = connection.transport.open_session(timeout=timeout + 1)
                channel.exec_command(shlex.join(command))
            wire.is_logging_in = False
        except TimeoutError:
            raise Silent(str(login), timeout) from None
        except (*_FAULTS, UnicodeError) as error:  # the last for a name such as a..b
            why = getattr(error, "strerror", None) or str(error) or "it hung up"
            raise Unreachable(
                f"cannot connect to {login}: {why}", "Check the address and its sshd."
            ) from None
        yield _ChannelLink(channel)


@contextmanager
def _deadline(wire: socket.socket, seconds: float) -> Iterator[None]:
    """Paramiko has waits with no timeout, so a timer cuts the socket under them."""
    expired = threading.Event()

    def cut() -> None:
        expired.set()
        with suppress(OSError):
            wire.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    except (*_FAULTS, Unreachable):
        if expired.is_set():
            raise TimeoutError from None
        raise
    finally:
        timer.cancel()


def _connection(login: Login, keys: KnownKeys, wire: socket.socket, seconds: float) -> fabric.Connection:
    connection = fabric.Connection(
        login.hostname,
        login.user,
        login.port,
        # It reads no files, as `ssh -G` has spoken. Not shared: a connection writes to its configuration.
        config=fabric.Config(lazy=True, ssh_config=paramiko.SSHConfig()),
        connect_kwargs={
            "sock": wire,
            "key_filename": list(login.identities),
            "look_for_keys": False,
            "transport_factory": _transport_factory(keys),
            **dict.fromkeys(("timeout", "banner_timeout", "auth_timeout"), seconds),
        },
    )
    connection.client.set_missing_host_key_policy(keys)
    return connection


def _open(connection: fabric.Connection, login: Login, keys: KnownKeys) -> None:
    try:
        connection.open()
    except (*_FAULTS, ValueError, TypeError) as error:
        why = str(error) or "it hung up"
        if keys.accepted or isinstance(error, paramiko.ssh_exception.IncompatiblePeer):
            raise Declined(f"no login as {login.user} on {login}: {why}") from None
        raise Dropped(f"no SSH handshake with {login}: {why}", "Check that sshd listens there.") from None


def _transport_factory(keys: KnownKeys) -> Callable[..., paramiko.Transport]:
    def allowed(ours: Sequence[str], option: str) -> list[str]:
        """Paramiko also offers some that OpenSSH has given up."""
        return [name for name in ours if name in ssh_config.defaults()[option][0].split(",")]

    def make(*args: Any, **kwargs: Any) -> paramiko.Transport:
        transport = paramiko.Transport(*args, **kwargs)
        options = transport.get_security_options()
        options.key_types = keys.prefer(allowed(options.key_types, "hostkeyalgorithms"))
        options.kex = allowed(options.kex, "kexalgorithms")
        options.digests = allowed(options.digests, "macs")
        # With GCM one call encrypts and authenticates a packet, which doubles the speed of a transfer.
        options.ciphers = sorted(allowed(options.ciphers, "ciphers"), key=lambda cipher: "gcm" not in cipher)
        return transport

    return make
