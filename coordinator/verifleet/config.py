"""The configuration file."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verifleet import inputs
from verifleet.errors import UsageError, suggestion
from verifleet.hosts import definitions
from verifleet.hosts.host import CONNECT_SECONDS, SSH_KEYS, Address, Host, Hosts
from verifleet.lab import grid
from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.messages import Settings

if TYPE_CHECKING:
    from verifleet.hosts.ansible import Listed
    from verifleet_agent.worker.broker import Broker

DEFAULT_NAME = "verifleet.toml"

# The keys that only one transport takes.
_TRANSPORTS: dict[str, tuple[str, ...]] = {"local": (), "ssh": SSH_KEYS, "celery": (), "lab": grid.KEYS}
_TABLES = ("hosts", "verifiers", "suites", "setups", "nightly", "facts", "profiles")


@dataclass(frozen=True)
class Config:
    path: Path | None = None
    hosts: Mapping[str, Host] = field(default_factory=lambda: {"local": Host("local", "local")})
    # These tables are read by the modules that use them.
    verifiers: Mapping[str, object] = field(default_factory=dict)
    nightly: Mapping[str, object] = field(default_factory=dict)
    setups: Mapping[str, object] = field(default_factory=dict)
    definitions: Definitions = field(default_factory=definitions.shipped)
    suites: Mapping[str, object] = field(default_factory=dict)
    verifier_paths: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        """Relative paths in the file start here."""
        return self.path.absolute().parent if self.path else Path.cwd()

    @property
    def database_url(self) -> str:
        import platformdirs
        from sqlalchemy import URL, make_url

        folder = self.folder / ".verifleet" if self.path else platformdirs.user_data_path("verifleet")
        path = str(folder / "verifleet.db")
        unquoted = f"sqlite:///{path}"
        # A URL gives % and ? a meaning. Where 0.1.0 so put a database elsewhere, that one stays in use.
        if not set(path) & set("%?") or os.path.isfile(make_url(unquoted).database or ""):
            return unquoted
        return str(URL.create("sqlite", database=path))


@dataclass(frozen=True)
class _HostTable:
    transport: str
    tags: str | list[str] = field(default_factory=list)
    promises: str | list[str] = field(default_factory=list)
    scratch: bool = True
    cgroup_parent: str | None = None
    disposable: bool | None = None
    io_device: str | None = None
    via: list[str] = field(default_factory=list)
    python: str | None = None
    state_dir: str | None = None
    connect_timeout: float | str = CONNECT_SECONDS
    timeout_factor: float = 1
    address: str | None = None
    identity_file: str | None = None
    known_hosts: str | None = None
    ssh_args: list[str] = field(default_factory=list)
    pool: str | None = None


HOST_KEYS = (*(key.name for key in fields(_HostTable)), *grid.KEYS)


@dataclass(frozen=True)
class _TopKeys:
    broker: str | None = field(default=None, repr=False)
    ansible_inventory: str | None = None
    verifier_paths: str | list[str] = field(default_factory=list)


def load(path: Path | None) -> Config:
    """With no path, `./verifleet.toml` if there is one."""
    if path is None and not os.path.lexists(DEFAULT_NAME):
        return Config()
    path = path or Path(DEFAULT_NAME)
    document = inputs.read_toml(path)
    inputs.check_keys(document, (*_TABLES, *(key.name for key in fields(_TopKeys))), str(path))
    tables = {key: inputs.as_table(document.pop(key, {}), f"{path}: {key}") for key in _TABLES}
    _check_top_keys_are_on_top(tables, path)
    top = inputs.typed(document, _TopKeys, str(path))
    defined = definitions.read(tables["facts"], tables["profiles"], path)
    config = Config(
        path, {}, tables["verifiers"], tables["nightly"], tables["setups"], defined, tables["suites"]
    )
    hosts = Hosts(partial(_all_hosts, config, top, tables["hosts"]), defined)
    if not top.ansible_inventory:
        len(hosts)  # so that every command finds a mistake in them
    paths = tuple(config.folder / os.path.expanduser(folder) for folder in inputs.listed(top.verifier_paths))
    return replace(config, hosts=hosts, verifier_paths=paths)


def _check_top_keys_are_on_top(tables: dict[str, dict[str, Any]], path: Path) -> None:
    """A line added at the end of the file lands in the last table, which a command may never read."""
    named = {f"{kind}.{name}": table for kind in _TABLES for name, table in tables[kind].items()}
    for title, table in {"nightly": tables["nightly"], **named}.items():
        for key in fields(_TopKeys):
            if isinstance(table, dict) and key.name in table:
                raise UsageError(
                    f"{path}: [{title}]: {key.name} is for the whole file", "Move it above the first table."
                )


def _all_hosts(config: Config, top: _TopKeys, written: dict[str, Any]) -> dict[str, Host]:
    """A table named after one of the inventory's hosts overrides its keys."""
    listed: dict[str, Listed] = {}
    if inventory := _path(config, top.ansible_inventory):
        from verifleet.hosts import ansible

        listed = ansible.read(inventory, HOST_KEYS)
    hosts: dict[str, Host] = {}
    for name in {**listed, **written}:
        where = f"{config.path}: [hosts.{name}]" if name in written else f"{inventory}: {name}"
        table = inputs.as_table(written.get(name, {}), where)
        inherited = None
        try:
            inherited = listed[name].table(table) if name in listed else {}
            made = [*_hosts(inputs.checked_name(name, "host"), {**inherited, **table}, config, where)]
        except UsageError as error:
            if name in written and inherited is not None:  # the mistake may be in our own file
                raise
            tags = table["tags"] if "tags" in table else listed[name].tags
            known = inputs.typed({"transport": listed[name].transport, "tags": tags}, _HostTable, where)
            made = [Host(name, known.transport, _tags(known.tags), unusable=error)]
        for host in made:
            if host.name in hosts:
                raise UsageError(f"{where}: two hosts are named {host.name!r}", "Rename one of them.")
            hosts[host.name] = replace(host, broker=_broker(config, top)) if host.needs_a_broker else host
    return hosts


def _broker(config: Config, top: _TopKeys) -> "Broker | None":
    from verifleet_agent.worker.broker import Broker, BrokerError

    override = os.environ.get("VERIFLEET_BROKER")
    url = override or top.broker
    try:
        return Broker.parse(url, "" if override else str(config.folder)) if url else None
    except BrokerError as error:
        cause, next_step = error.args
        raise UsageError(f"{'VERIFLEET_BROKER' if override else config.path}: {cause}", next_step) from None


def _hosts(name: str, table: dict[str, Any], config: Config, where: str) -> Iterator[Host]:
    """One host, or a lab grid's many."""
    _check_host_keys(name, table, where)
    given = inputs.typed({k: v for k, v in table.items() if k not in grid.KEYS}, _HostTable, where)
    is_lab = given.transport == "lab"
    for key in ("cgroup_parent", "state_dir", "io_device"):
        if not (getattr(given, key) or "/").startswith("/"):
            raise UsageError(f"{where}: {key} is a relative path", "Give its absolute path on the host.")
    words = (*given.via, *given.ssh_args, given.python, given.cgroup_parent, given.state_dir, given.io_device)
    if any("\0" in word for word in words if word):
        raise UsageError(f"{where} holds a NUL character", "Remove it.")
    if not 0 < given.timeout_factor <= 1000:
        raise UsageError(
            f"{where}: timeout_factor is {given.timeout_factor:g}", "Give a number above 0, up to 1000."
        )
    host = Host(
        name,
        given.transport,
        tags=_tags(given.tags),
        promises=tuple(map(str, inputs.parse_conditions(given.promises, f"{where}: promises"))),
        settings=Settings(
            given.scratch,
            given.cgroup_parent,
            is_lab if given.disposable is None else given.disposable,
            given.io_device,
        ),
        via=tuple(given.via),
        python=given.python,
        state_dir=given.state_dir,
        connect_timeout=inputs.parse_seconds(given.connect_timeout, f"{where}: connect_timeout"),
        timeout_factor=given.timeout_factor,
        address=_address(given.address or name, where) if given.transport == "ssh" else None,
        identity_file=_path(config, given.identity_file, given.pool),
        known_hosts=_path(config, given.known_hosts, given.pool),
        definitions=config.definitions,
        ssh_args=tuple(given.ssh_args),
        pool=None if given.pool is None else inputs.checked_name(given.pool, "pool"),
    )
    if not is_lab:
        yield host
        return
    for grid_name, guest in grid.expand(name, table, config.folder):
        yield replace(host, name=grid_name).with_guest(guest)


def _check_host_keys(name: str, table: dict[str, Any], where: str) -> None:
    if (whole := _dotted(name, table)) != name:
        raise UsageError(
            f"{where}: TOML reads a dot in {whole} as a table inside a table",
            f'Quote the name, as in [hosts."{whole}"].',
        )
    inputs.check_keys(table, HOST_KEYS, where)
    transport = str(table.get("transport", ""))
    if transport not in _TRANSPORTS:
        problem = f"unknown transport {transport!r}" if transport else "transport is missing"
        raise UsageError(f"{where}: {problem}", suggestion(transport, _TRANSPORTS))
    for other, keys in _TRANSPORTS.items():
        for key in keys:
            if key in table and other != transport:
                raise UsageError(
                    f"{where}: {key} is only for {other} hosts", "Remove it, or change transport."
                )


def _dotted(name: str, table: dict[str, Any]) -> str:
    """The name as it was written, if TOML took it apart."""
    while "transport" not in table and (inner := [k for k, v in table.items() if isinstance(v, dict)]):
        name, table = f"{name}.{inner[0]}", table[inner[0]]
    return name


def _tags(given: str | list[str]) -> tuple[str, ...]:
    """Commas part them, since `--on` could not name a tag that held one."""
    words = ",".join(inputs.listed(given)).split(",")
    return tuple(word.strip().removeprefix("@") for word in words if word.strip())


def _address(text: str, where: str) -> Address:
    try:
        return Address.parse(text)
    except UsageError as error:
        raise UsageError(f"{where}: {error.cause}", error.next_step) from None


def _path(config: Config, text: str | None, pool: str | None = None) -> Path | None:
    if pool and text and text.startswith("~"):  # the runner's home
        return Path(text)
    return config.folder / os.path.expanduser(text) if text else None
