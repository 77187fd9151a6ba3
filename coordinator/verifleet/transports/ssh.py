"""SSH. Fabric makes a plain login, and the `ssh` program every other, and any that Fabric could not."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

from verifleet.hosts.host import Host
from verifleet.transports import ssh_config, ssh_program
from verifleet.transports.link import Link
from verifleet.transports.ssh_handshakes import Declined, Untrusted, in_turn


@contextmanager
def connect(host: Host, command: Sequence[str], stop: threading.Event) -> Iterator[Link]:
    route, timeout = ssh_config.resolve(host), host.connect_timeout
    by_program = in_turn(
        route.first_stop, timeout, partial(ssh_program.log_in, route, command, timeout, stop)
    )
    with ExitStack() as stack:
        if login := ssh_config.plain_login(route):
            from verifleet.transports import ssh_fabric

            by_fabric = in_turn(
                route.first_stop, timeout, partial(ssh_fabric.log_in, login, command, timeout)
            )
            yield _first_to_log_in(stack, by_fabric, by_program)
        else:
            yield stack.enter_context(by_program)


def _first_to_log_in(
    stack: ExitStack, by_fabric: AbstractContextManager[Link], by_program: AbstractContextManager[Link]
) -> Link:
    try:
        return stack.enter_context(by_fabric)
    except Declined as declined:
        try:
            return stack.enter_context(by_program)
        except Untrusted as untrusted:
            # Only Fabric saw the key, so only its message has the command that trusts it.
            raise (declined if isinstance(declined, Untrusted) else untrusted) from None
