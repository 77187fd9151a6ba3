"""One host, as the configuration describes it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from verifleet.errors import UsageError
from verifleet.hosts.definitions import shipped
from verifleet.lab.promises import promises
from verifleet.lab.spec import GuestSpec
from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.messages import Settings

if TYPE_CHECKING:
    from verifleet_agent.worker.broker import Broker

CONNECT_SECONDS = 10.0
SSH_KEYS = ("address", "identity_file", "known_hosts", "ssh_args")

_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\w[\w.@$-]*)@)?"
    r"(?:\[(?P<bracketed>[0-9A-Fa-f:.]+(?:%\w+)?)\]|(?P<name>\w[\w.+-]*))(?::(?P<port>[0-9]{1,5}))?"
)


@dataclass(frozen=True)
class Address:
    name: str
    user: str | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = _ADDRESS.fullmatch(text.strip())
        if not match or not 0 < int(match["port"] or 22) < 65536:
            raise UsageError(
                f"{text!r} is not an SSH address", "Write [USER@]HOST[:PORT], with an IPv6 host in [ ]."
            )
        return cls(match["name"] or match["bracketed"], match["user"], int(match["port"] or 0) or None)


@dataclass(frozen=True)
class Host:
    """One vantage point. The same machine as root, as a user and in a container is three hosts."""

    name: str
    transport: str
    tags: tuple[str, ...] = ()
    promises: tuple[str, ...] = ()
    settings: Settings = field(default_factory=Settings)
    via: tuple[str, ...] = ()
    python: str | None = None
    state_dir: str | None = None
    connect_timeout: float = CONNECT_SECONDS
    timeout_factor: float = 1
    address: Address | None = None
    identity_file: Path | None = None
    known_hosts: Path | None = None
    guest: GuestSpec | None = None
    broker: "Broker | None" = None
    definitions: Definitions = field(default_factory=shipped, compare=False, repr=False)
    other_kernel: bool = False  # its guest boots another kernel than the configured one, for this run
    keep_failed: bool = False
    ssh_args: tuple[str, ...] = ()
    unusable: UsageError | None = None  # why an inventory's host stops a command that chooses it
    pool: str | None = None

    @property
    def needs_a_broker(self) -> bool:
        return self.transport == "celery" or bool(self.pool)

    def with_guest(self, guest: GuestSpec) -> "Host":
        """The new guest's promises take the place of the old one's, which come last."""
        own = self.promises[: len(self.promises) - len(promises(self.guest))] if self.guest else self.promises
        guest = replace(guest, timeout_factor=self.timeout_factor)
        return replace(self, guest=guest, promises=(*own, *promises(guest)))


class Hosts(Mapping[str, Host]):
    """A configuration's. They are read on first use: Ansible takes a second, and most commands need none."""

    def __init__(self, read: Callable[[], dict[str, Host]], definitions: Definitions) -> None:
        self._read = read
        self.definitions = definitions

    @cached_property
    def _hosts(self) -> dict[str, Host]:
        return self._read()

    def __getitem__(self, name: str) -> Host:
        return self._hosts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._hosts)

    def __len__(self) -> int:
        return len(self._hosts)


def find_host(hosts: Mapping[str, Host], name: str) -> Host | None:
    """A configured host, or the one that `user@host` stands for."""
    if name in hosts:
        return hosts[name]
    if re.match(r"ssh://|[^@,=<>!*?]+@[^,=<>*?]*$", name):
        definitions = hosts.definitions if isinstance(hosts, Hosts) else shipped()
        return Host(name, "ssh", address=Address.parse(name), definitions=definitions)
    return None


def broker_of(host: Host) -> "Broker":
    if not host.broker:
        raise UsageError(
            f"The {f'pool {host.pool}' if host.pool else f'Celery host {host.name}'} has no broker",
            "Set broker at the top of the configuration, or VERIFLEET_BROKER.",
        )
    return host.broker
