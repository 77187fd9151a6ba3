"""Logs in to SSH hosts while the store is being opened. Both take long, and the login mostly waits."""

import importlib
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Event

from verifleet import background
from verifleet.hosts.host import Host
from verifleet.runs.conversation import Agent, open_agent

_MOST_HOSTS = 32  # more would only hold up the store
_FRESH_SECONDS = 5.0  # after a long migration, say, a host may be up or down for all that its login showed
_WIND_DOWN_SECONDS = 0.5

_Login = Future[tuple[Agent, ExitStack]]


class HeadStart:
    """An agent that is started here is asked nothing until its host's share of the run takes it over."""

    def __init__(self, hosts: Iterable[Host]) -> None:
        self.stop = Event()  # the run's, since its agents listen to it
        self._began = time.monotonic()
        self._logins: dict[str, _Login] = {}
        for host in [host for host in hosts if host.transport == "ssh" and not host.pool][:_MOST_HOSTS]:
            # Not in the thread: two that import one package from different ends can deadlock.
            importlib.import_module("verifleet.transports.ssh_fabric")
            self._logins[host.name] = login = _Login()
            background.start(partial(self._log_in, host, login))

    @contextmanager
    def open_agent(self, host: Host, stop: Event) -> Iterator[Agent]:
        """The one that was started for this host, or else a new one."""
        is_fresh = time.monotonic() - self._began < _FRESH_SECONDS
        login = self._logins.pop(host.name, None) if is_fresh else None
        if login is None or login.cancel():  # the latter if it got no thread
            with open_agent(host, stop) as agent:
                yield agent
        else:
            agent, connection = login.result()
            with connection:
                yield agent

    def close(self) -> None:
        """Ends those that nobody took over."""
        self.stop.set()
        for login in wait([it for it in self._logins.values() if not it.cancel()], _WIND_DOWN_SECONDS).done:
            with suppress(Exception):
                login.result()[1].close()

    def _log_in(self, host: Host, login: _Login) -> None:
        if login.set_running_or_notify_cancel():
            connection = ExitStack()
            try:
                login.set_result((connection.enter_context(open_agent(host, self.stop)), connection))
            except Exception as error:
                login.set_exception(error)
