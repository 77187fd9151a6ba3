"""Hosts from an Ansible inventory, as the `[hosts.NAME]` tables that would describe them."""

import difflib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from verifleet.errors import UsageError
from verifleet.hosts.host import SSH_KEYS

_PREFIX = "verifleet_"
_LIST_SECONDS = 300
_FLAGS = ("scratch", "disposable", "swap")
_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "f", "0"), False),
}
_TRANSPORTS = {"local": "local", "ssh": "ssh", "smart": "ssh", "paramiko": "ssh", "paramiko_ssh": "ssh"}
_BECOME = {
    "sudo": ("-n", "-H", "-u", "USER"),
    "doas": ("-n", "-u", "USER"),
    "su": ("-c", 'exec "$0" "$@"', "--", "USER"),
}


@dataclass(frozen=True)
class _Group:
    hosts: list[Any] = field(default_factory=list)
    children: list[Any] = field(default_factory=list)
    hostvars: dict[str, dict[str, Any]] = field(default_factory=dict)  # only in `_meta`


def read(path: Path, keys: Collection[str]) -> dict[str, "Listed"]:
    """Groups become tags, and the variable `verifleet_KEY` gives any of the host `keys`."""
    groups = _list(path)
    variables = groups.pop("_meta", _Group()).hostvars
    tags: dict[str, list[str]] = {}

    def descend(name: str, above: list[str]) -> None:
        group = groups.get(name, _Group())
        path = above if name in ("all", "ungrouped") else [*above, name]
        for host in group.hosts:
            tags.setdefault(_plain(host), []).extend(path)
        for child in group.children:
            descend(_plain(child), path)

    descend("all", [])
    return {
        name: Listed(name, of_host, variables.get(name, {}), keys, f"{path}: {name}")
        for name, of_host in tags.items()
    }


def _list(path: Path) -> dict[str, _Group]:
    if not os.path.exists(path):
        raise UsageError(f"The Ansible inventory {path} does not exist", "Check ansible_inventory.")
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])
    program = shutil.which("ansible-inventory", path=search)
    if not program:
        raise UsageError(f"Reading {path} needs ansible-inventory", "Install ansible-core.")
    advice = f"See `ansible-inventory -i {path} --list`."
    try:
        done = subprocess.run(
            [program, "--inventory", path, "--list"],
            # Otherwise an inventory that cannot be parsed is only a warning, and its hosts vanish.
            env={**os.environ, "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1", "ANSIBLE_NOCOLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LIST_SECONDS,
        )
        if not done.returncode:
            return msgspec.json.decode(done.stdout, type=dict[str, _Group])
    except (OSError, subprocess.TimeoutExpired, msgspec.DecodeError) as error:
        raise UsageError(f"Ansible cannot list {path}: {error}", advice) from None
    # Its messages are left out, because they quote the lines around a mistake, passwords and all.
    raise UsageError(f"Ansible cannot list {path}", advice)


@dataclass(frozen=True)
class Listed:
    """One of the inventory's hosts. Of Ansible's two names for a variable, the stronger is read first."""

    host: str
    groups: list[str]
    values: Mapping[str, Any]
    keys: Collection[str]
    where: str

    @property
    def tags(self) -> list[str]:
        """Needed even for a host that is unusable: without them, nobody can tell whether it was chosen."""
        self._check_spelling(only="tags")
        more = self._get(_PREFIX + "tags") or []
        tags = [*dict.fromkeys(self.groups), *(more if isinstance(more, list) else [more])]
        return list(map(str, tags))

    @property
    def transport(self) -> str:
        connection = str(_plain(self.values.get("ansible_connection")) or "ssh")
        ours = _plain(self.values.get(_PREFIX + "transport"))
        return str(ours or _TRANSPORTS.get(connection.rpartition(".")[2], connection))

    def table(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """The keys that `written` leaves open. Variables for the others are not read, so may be templates."""
        self._check_spelling()
        own = {k: value for k in self.keys if k not in written and (value := self._key(k)) is not None}
        given = {**own, **written}
        if "transport" not in given and self.transport not in _TRANSPORTS:
            raise UsageError(
                f"{self.where}: Verifleet has no transport like {self._get('ansible_connection')}",
                "Set verifleet_transport, and verifleet_via for a container.",
            )
        transport = given.get("transport", self.transport)
        derived: dict[str, Callable[[], Any]] = {}
        # Ansible's key and its way to become root go with Ansible's login.
        same_login = not (self._get("verifleet_user") or _PREFIX + "address" in self.values)
        if self.transport in ("ssh", "local"):
            derived |= {"python": self._python, **({"via": self._become} if same_login else {})}
        if transport == "ssh":
            derived |= {"address": self._address, "ssh_args": self._ssh_args}
            derived |= {"identity_file": self._identity} if same_login else {}
        elif transport != self.transport:
            own = {key: value for key, value in own.items() if key not in SSH_KEYS}
        table = {key: value for key, read in derived.items() if key not in given and (value := read())}
        return {"transport": transport, **table, **own, **({} if "tags" in written else {"tags": self.tags})}

    def _address(self) -> str:
        name = str(self._get("ansible_ssh_host", "ansible_host") or self.host)
        user = self._get("verifleet_user", "ansible_ssh_user", "ansible_user")
        port = self._get("ansible_ssh_port", "ansible_port")
        name = f"[{name}]" if ":" in name else name
        return (f"{user}@" if user else "") + name + (f":{port}" if port else "")

    def _identity(self) -> Any:
        return self._get("ansible_ssh_private_key_file", "ansible_private_key_file")

    def _ssh_args(self) -> list[str]:
        return [word for kind in ("", "common_", "extra_") for word in self._words(f"ansible_ssh_{kind}args")]

    def _python(self) -> str | None:
        python = str(self._get("ansible_python_interpreter") or "auto")
        return None if python.startswith("auto") else python.removeprefix("/usr/bin/env ")

    def _become(self) -> list[str]:
        if not self._flag("ansible_become"):
            return []
        method = str(self._get("ansible_become_method") or "sudo").rpartition(".")[2]
        if method not in _BECOME:
            raise UsageError(
                f"{self.where}: Verifleet cannot become another user by {method}",
                "Set verifleet_via to a command that runs its arguments as that user.",
            )

        def names(setting: str) -> tuple[str, str]:
            return f"ansible_{method}_{setting}", f"ansible_become_{setting}"

        user = str(self._get(*names("user")) or "root")
        # With -S sudo would take the agent's input for a password.
        flags = [flag for flag in self._words(*names("flags")) if flag != "-S"]
        rest = [user if word == "USER" else word for word in _BECOME[method]]
        return [*(self._words(*names("exe")) or [method]), *flags, *rest]

    def _key(self, key: str) -> Any:
        """An INI file gives most values as text."""
        name = _PREFIX + key
        if key in ("via", "ssh_args") and isinstance(self._get(name), str):
            return self._words(name)
        return self._flag(name) if key in _FLAGS else self._get(name)

    def _words(self, *names: str) -> list[str]:
        value = self._get(*names) or ""
        try:
            return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value))
        except ValueError as error:
            raise UsageError(f"{self.where}: {names[-1]}: {error}", "Correct its quotes.") from None

    def _flag(self, name: str) -> Any:
        value = self._get(name)
        if value is None or isinstance(value, list):
            return value
        if str(value).lower() not in _TRUTH:
            raise UsageError(f"{self.where}: {name} is neither true nor false", "Make it one of them.")
        return _TRUTH[str(value).lower()]

    def _get(self, *names: str) -> Any:
        name = next((name for name in names if self.values.get(name) is not None), None)
        value = name and _plain(self.values[name])
        if isinstance(value, dict) or "{{" in str(value):
            raise UsageError(
                f"{self.where}: {name} is a template, a table or encrypted",
                "Give a plain value, because ansible-inventory does not work them out.",
            )
        return value

    def _check_spelling(self, only: str | None = None) -> None:
        """Roles and users have variables with this prefix too, so only a near miss is refused."""
        known = [*self.keys, "user"]
        for name in self.values:
            if name.lower().startswith(_PREFIX) and name.removeprefix(_PREFIX) not in known:
                meant = difflib.get_close_matches(name.lower().removeprefix(_PREFIX), known, n=1, cutoff=0.8)
                if meant and only in (None, meant[0]):
                    raise UsageError(
                        f"{self.where}: unknown variable {name}", f"Did you mean {_PREFIX}{meant[0]}?"
                    )


def _plain(value: Any) -> Any:
    """Ansible wraps text that came from a dynamic source."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.get("__ansible_unsafe", value) if isinstance(value, dict) else value
