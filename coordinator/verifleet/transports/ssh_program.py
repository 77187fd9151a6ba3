"""A login by the `ssh` program, which never prompts and takes no unknown key."""

import math
import os
import re
import shlex
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from verifleet.errors import Unreachable
from verifleet.transports import ssh_config
from verifleet.transports.link import Link
from verifleet.transports.local import ProcessLink
from verifleet.transports.ssh_config import Route
from verifleet.transports.ssh_handshakes import Dropped, Silent, Untrusted

_ON_EVERY_HOP = (
    "BatchMode yes",
    "StrictHostKeyChecking yes",
    "NoHostAuthenticationForLocalhost no",
    "UpdateHostKeys no",
    "ControlMaster no",  # it uses a master that is there. Were it one, others would end with it
    "ClearAllForwardings yes",
    "PermitLocalCommand no",
    "RemoteCommand none",
)
_FAILED = 255  # any other status is the command's


@contextmanager
def log_in(route: Route, command: Sequence[str], timeout: float, stop: threading.Event) -> Iterator[Link]:
    with tempfile.TemporaryDirectory() as folder:
        link = ProcessLink([*_command(route, Path(folder), timeout), shlex.join(command)])
        try:
            _await_output(link, route, timeout, stop)
            yield link
        finally:
            link.kill()


def _command(route: Route, folder: Path, timeout: float) -> list[str]:
    host = route.host
    assert host.address
    forced = [*_ON_EVERY_HOP, f"ConnectTimeout {math.ceil(timeout)}"]
    config = route.config
    if route.one("proxyjump"):  # options on the command line do not reach a jump host, but a file does
        config = str(folder / "config")
        Path(config).write_text("\n".join([*forced, *_for_jump_hosts(route), ""]))
    options = [*forced, "LogLevel INFO"]
    if host.known_hosts or route.keeps_no_keys or ssh_config.home_has_moved():
        options += [f"UserKnownHostsFile {_quoted(route.known_hosts)}", "GlobalKnownHostsFile none"]
    if host.identity_file or ssh_config.home_has_moved():
        options += [f"IdentityFile {_quoted([path])}" for path in route.identities]
    return [
        "ssh",
        *(word for option in options for word in ("-o", option)),
        *ssh_config.arguments(host),
        *(("-F", config) if config else ()),
        *("-T", "-a", "-x", "--", host.address.name),  # no terminal, and no agent or display for the host
    ]


def _for_jump_hosts(route: Route) -> Iterator[str]:
    """The user's configuration, then defaults under which the host's own key and known_hosts serve too."""
    host, usual = route.host, ssh_config.defaults()
    assert host.address
    files = [route.config] if route.config else ["~/.ssh/config", "/etc/ssh/ssh_config"]
    yield from (f'Include "{os.path.abspath(os.path.expanduser(file))}"' for file in files if file != "none")
    yield f"Match !originalhost {host.address.name}"
    own = ssh_config.paths(usual["userknownhostsfile"])
    yield f"UserKnownHostsFile {_quoted(ssh_config.in_both_homes(own))}"
    if host.known_hosts:
        shared = ssh_config.paths(usual["globalknownhostsfile"])
        yield f'GlobalKnownHostsFile "{host.known_hosts}" {_quoted(shared)}'
    if host.identity_file or ssh_config.home_has_moved():
        keys = [*map(os.path.expanduser, usual["identityfile"]), str(host.identity_file or "")]
        yield from (f"IdentityFile {_quoted([key])}" for key in keys if os.path.isfile(key))


def _quoted(paths: Iterable[str]) -> str:
    """In ssh_config's syntax, in which % starts a token."""
    return (
        " ".join('"' + re.sub(r'["\\]', r"\\\g<0>", path).replace("%", "%%") + '"' for path in paths)
        or "none"
    )


def _await_output(link: ProcessLink, route: Route, timeout: float, stop: threading.Event) -> None:
    """`ssh` times the connection alone, and says nothing once it is in. So the command must show that."""
    deadline = time.monotonic() + timeout + link.patience * max(1, route.host.timeout_factor)
    while (output := link.receive(0.25)) is None:
        if stop.is_set():
            raise Unreachable("the run was interrupted")
        if time.monotonic() > deadline:
            said = link.complaints.rpartition("\n")[2][-300:]
            raise Unreachable(f"the login to {route} was silent{said and f' after: {said}'}", _try_it(route))
    link.unread(output)
    if not output and link.status() == _FAILED:
        raise _refusal(link.complaints, route, timeout)


def _refusal(said: str, route: Route, timeout: float) -> Unreachable:
    if unknown := re.search(r"No \S+ host key is known for (\S+)", said):
        return Untrusted(
            f"the host key of {unknown[1]} is unknown",
            f"{_try_it(route)} Compare the key with `ssh-keygen -lf` on the host, and accept it.",
        )
    if changed := re.search(r"[Hh]ost key for (\S+) has changed", said):
        return Untrusted(
            f"the host key of {changed[1]} has changed",
            "Someone may be impersonating it. If you know why it changed, drop the old key: `ssh-keygen -R`.",
        )
    if revoked := re.search(r".*(revoked by file|marked as revoked).*", said):
        return Unreachable(f"a host key is revoked ({revoked[0].strip()[:300]})", "Give the host a new key.")
    if denied := re.search(r"(\S+)@(\S+): Permission denied.*", said):
        ignored = re.findall(r'Load key "(.*)": (.*\w)', said)
        return Unreachable(
            f"authentication as {denied[1]} on {denied[2]} failed"
            + "".join(f", and {key} was not used ({why})" for key, why in ignored[:3]),
            "Authorize one of your keys there. A key with a passphrase must be added to ssh-agent.",
        )
    if "timed out" in said:
        return Silent(str(route), timeout)
    words = "; ".join(dict.fromkeys(filter(None, map(str.strip, said.splitlines()[-4:]))))[-400:]
    was_dropped = "exchange_identification" in said and not re.search("open failed|connect to host", said)
    return (Dropped if was_dropped else Unreachable)(f"cannot connect to {route}: {words}", _try_it(route))


def _try_it(route: Route) -> str:
    host = route.host
    assert host.address
    words = [
        *(("-i", str(host.identity_file)) if host.identity_file else ()),
        *(("-o", f"UserKnownHostsFile={_quoted([str(host.known_hosts)])}") if host.known_hosts else ()),
        *ssh_config.arguments(host),
    ]
    return f"Try `{shlex.join(['ssh', *words, host.address.name, 'true'])}`."
