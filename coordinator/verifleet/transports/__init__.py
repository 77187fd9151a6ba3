"""Ways to reach a host. Each module has `connect(host, command, stop)`, which yields a `Link`."""

import importlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from threading import Event

from verifleet.errors import Unreachable
from verifleet.hosts.host import Host
from verifleet.transports.link import Link


def connect(host: Host, command: Sequence[str], stop: Event) -> AbstractContextManager[Link]:
    """Starts `command` on the host, or raises Unreachable. Long waits end early once `stop` is set."""
    if host.unusable:
        raise Unreachable(host.unusable.cause, host.unusable.next_step)
    module = importlib.import_module(f"{__name__}.{host.transport}")  # most import a heavy library
    link: AbstractContextManager[Link] = module.connect(host, command, stop)
    return link
