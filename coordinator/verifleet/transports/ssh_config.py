"""What OpenSSH makes of a host, by `ssh -G`, and whether that is a plain login."""

import os
import pwd
import re
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifleet.errors import Unreachable
from verifleet.hosts.host import Host

Options = Mapping[str, Sequence[str]]

_MOST_JUMPS = 8
_TOOL_SECONDS = 10
# A login is plain if nothing else differs from OpenSSH's defaults, so an option that we never heard of is
# left to `ssh`. After the first line come those that cannot make it refuse a key that Fabric would use.
_PLAIN = """
    host hostname port user identityfile userknownhostsfile globalknownhostsfile hostkeyalias
    addkeystoagent batchmode connecttimeout controlmaster controlpersist forwardagent forwardx11
    forwardx11trusted gssapiauthentication hashknownhosts loglevel requesttty sendenv serveralivecountmax
    serveraliveinterval stricthostkeychecking updatehostkeys visualhostkey
""".split()  # noqa: SIM905
_asking = threading.Lock()


@dataclass(frozen=True)
class Route:
    host: Host
    config: str | None  # the file that is read in place of the account's own
    options: Options
    first_stop: str  # the sshd that this machine dials, or the command that does

    def __str__(self) -> str:
        return _endpoint(self.options)

    def one(self, option: str) -> str | None:
        return _one(self.options, option)

    @property
    def identities(self) -> list[str]:
        """Without those whose names hold tokens or variables, which only `ssh` works out."""
        given = self.host.identity_file
        named = [str(given)] if given else map(os.path.expanduser, self.options["identityfile"])
        return list(filter(os.path.isfile, named))

    @property
    def keeps_no_keys(self) -> bool:
        """As throwaway machines are often set up. Their keys are then looked for in the usual files."""
        is_lax = self.one("stricthostkeychecking") not in ("true", "ask")
        return is_lax and self.one("userknownhostsfile") == os.devnull

    @property
    def known_hosts(self) -> list[str]:
        if self.host.known_hosts:
            return [str(self.host.known_hosts)]
        own = (defaults() if self.keeps_no_keys else self.options)["userknownhostsfile"]
        return in_both_homes(paths([*own, *self.options["globalknownhostsfile"]]))


@dataclass(frozen=True)
class Login:
    hostname: str
    port: int
    user: str
    identities: tuple[str, ...]
    known_hosts: tuple[str, ...]
    key_alias: str | None = None

    def __str__(self) -> str:
        return f"{self.hostname}:{self.port}"

    @property
    def key_name(self) -> str:
        """The name under which known_hosts lists it."""
        return self.key_alias or (self.hostname if self.port == 22 else f"[{self.hostname}]:{self.port}")


def resolve(host: Host) -> Route:
    assert host.address
    if host.identity_file and not os.path.isfile(host.identity_file):
        raise Unreachable(f"there is no key file {host.identity_file}", "Correct identity_file.")
    config = _config_file(host.ssh_args)
    options = first = _ask(config, *arguments(host), "--", host.address.name)
    if (taken := _one(options, "host") or host.address.name).lower() != host.address.name.lower():
        raise Unreachable(f"ssh takes the {taken} in ssh_args for the host", "Give only options there.")
    for _ in range(_MOST_JUMPS + 1):  # `ssh` itself would follow a loop until it ran out of processes
        if not (jumps := _one(first, "proxyjump")):
            return Route(host, config, options, _one(first, "proxycommand") or _endpoint(first))
        jump = jumps.partition(",")[0].replace("%h", first["hostname"][0]).replace("%r", first["user"][0])
        jump = jump.replace("%n", host.address.name).replace("%p", first["port"][0])
        first = _ask(config, f"ssh://{jump.removeprefix('ssh://')}")
    raise Unreachable(
        f"ProxyJump for {host.address.name} has over {_MOST_JUMPS} hops", "Look for a loop in it."
    )


def arguments(host: Host) -> list[str]:
    """Of two values for an option, `ssh` takes the first."""
    assert host.address
    user, port = host.address.user, host.address.port
    return [*(("-l", user) if user else ()), *(("-p", str(port)) if port else ()), *host.ssh_args]


def plain_login(route: Route) -> Login | None:
    options, usual = route.options, defaults()
    if any(options.get(name) != usual.get(name) for name in {*options, *usual}.difference(_PLAIN)):
        return None
    identities = tuple(route.identities)
    # `ssh` refuses a key that others can read.
    if any(os.stat(path).st_mode & 0o077 for path in identities) and not route.host.identity_file:
        return None
    (hostname,), (port,), (user,) = (options[name] for name in ("hostname", "port", "user"))
    return Login(hostname, int(port), user, identities, tuple(route.known_hosts), route.one("hostkeyalias"))


def defaults() -> Options:
    with _asking:  # or every host's thread would ask, before the first had its answer
        return _defaults()


@cache
def _defaults() -> Options:
    return _ask(os.devnull, "localhost")


def paths(lines: Iterable[str]) -> list[str]:
    """`ssh -G` joins them with spaces, which they may also hold."""
    return [path for line in lines for path in re.split(" (?=[/~])", line) if path != "none"]


def home_has_moved() -> bool:
    """OpenSSH takes ~ from the account. The rest of Verifleet takes it from $HOME."""
    return str(Path.home()) != _account_home()


def in_both_homes(files: Sequence[str]) -> list[str]:
    inside = os.path.join(_account_home(), ".ssh/")
    moved = ["~/.ssh/" + file.removeprefix(inside) if file.startswith(inside) else file for file in files]
    return list(dict.fromkeys(map(os.path.expanduser, [*moved, *files])))


def _account_home() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        raise Unreachable(
            f"the user {os.getuid()} has no account here", "OpenSSH needs one: add it."
        ) from None


def openssh(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TOOL_SECONDS,
        )
    except FileNotFoundError:
        raise Unreachable(f"{command[0]} is not installed here", "Install the OpenSSH client.") from None
    except subprocess.TimeoutExpired:
        raise Unreachable(f"{command[0]} did not answer", "Check your ssh configuration.") from None


def _config_file(words: Sequence[str]) -> str | None:
    named = [
        word[2:] or after for word, after in zip(words, [*words[1:], ""], strict=False) if word[:2] == "-F"
    ]
    own = Path.home() / ".ssh" / "config"
    return named[-1] if named else str(own) if home_has_moved() and own.is_file() else None


def _ask(config: str | None, *words: str) -> Options:
    answer = openssh("ssh", "-G", *(("-F", config) if config else ()), *words)
    if answer.returncode:
        problem = " ".join(answer.stderr.split())[:300]
        raise Unreachable(f"ssh cannot resolve {words[-1]}: {problem}", "Correct your ssh configuration.")
    options: dict[str, list[str]] = {}
    for line in answer.stdout.splitlines():
        key, _, value = line.partition(" ")
        options.setdefault(key, []).append(value)
    return options


def _one(options: Options, name: str) -> str | None:
    return next((value for value in options.get(name, ()) if value != "none"), None)


def _endpoint(options: Options) -> str:
    return f"{options['hostname'][0]}:{options['port'][0]}"
