"""Strict host key checking. `ssh-keygen -F` looks keys up: it knows hashes, wildcards and markers."""

import os
import shlex
from collections.abc import Sequence

import paramiko

from verifleet.errors import Unreachable
from verifleet.transports.ssh_config import Login, openssh
from verifleet.transports.ssh_handshakes import Untrusted


class KnownKeys(paramiko.MissingHostKeyPolicy):
    """Paramiko is given no keys of its own, so it asks this about every one."""

    def __init__(self, login: Login) -> None:
        self.accepted = False
        self._login = login
        self._trusted: dict[str, tuple[str, str]] = {}  # the key's type and file, by its base64
        self._revoked: set[str] = set()
        for path in filter(os.path.isfile, login.known_hosts):
            for line in openssh("ssh-keygen", "-F", login.key_name, "-f", path).stdout.splitlines():
                match line.split():
                    case ["@revoked", _, _, key, *_]:
                        self._revoked.add(key)
                    case [names, kind, key, *_] if not names.startswith(("#", "@")):
                        self._trusted[key] = (kind, path)

    def prefer(self, algorithms: Sequence[str]) -> list[str]:
        """Those that we hold a key for come first, or a server with several keys may show another."""
        kinds = {kind for kind, _ in self._trusted.values()}
        return sorted(algorithms, key=lambda a: ("ssh-rsa" if a.startswith("rsa-sha2") else a) not in kinds)

    def missing_host_key(self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey) -> None:
        name, shown = self._login.key_name, f"{key.get_name()} {key.fingerprint}"
        if key.get_base64() in self._revoked:
            raise Unreachable(f"the host key of {name} is revoked ({shown})", "Give the host a new key.")
        if key.get_base64() in self._trusted:
            self.accepted = True
            return
        if self._trusted:
            _, path = next(iter(self._trusted.values()))
            forget = shlex.join(["ssh-keygen", "-R", name, "-f", path])
            raise Untrusted(
                f"the host key of {name} has changed: it is now {shown}",
                f"Someone may be impersonating it. If you know why it changed, drop the old key:\n{forget}",
            )
        path = next(iter(self._login.known_hosts), "known_hosts")
        line = shlex.quote(f"{name} {key.get_name()} {key.get_base64()}")
        raise Untrusted(
            f"the host key of {name} is unknown ({shown})",
            f"Compare it with `ssh-keygen -lf` on the host, then trust it:\n"
            f"echo {line} >> {shlex.quote(path)}",
        )
