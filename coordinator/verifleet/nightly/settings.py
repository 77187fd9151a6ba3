"""The `[nightly]` table."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from verifleet import inputs
from verifleet.catalogue import lookup
from verifleet.catalogue.verifier import Verifier
from verifleet.config import Config
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.policy.file import read_waivers
from verifleet.policy.waivers import Waiver, to_probe, waive_defects
from verifleet.reports.exports import FORMATS
from verifleet.results import defects

WEBHOOK_VARIABLE = "VERIFLEET_WEBHOOK"
MAX_REPEATS = 100

_CENTURY = timedelta(days=36500)


@dataclass(frozen=True)
class Settings:
    verifiers: tuple[Verifier, ...]
    targets: tuple[Target, ...]
    repeats: int
    reports: Path
    keep_output: timedelta | None
    waivers: tuple[Waiver, ...]
    webhook: str | None = field(repr=False)
    webhook_is_chat: bool = False
    exports: Collection[str] = FORMATS
    keep_reports: timedelta | None = None
    hosts: Mapping[str, Host] = field(default_factory=dict)  # all that are configured
    program: tuple[str, ...] = ("verifleet",)  # how a printed command starts


@dataclass(frozen=True)
class _Table:
    verifiers: str | list[str] | None = None
    on: str | list[str] | None = None
    repeats: int = 2
    reports: str = ".verifleet/reports"
    keep_output: str | float | None = None
    waivers: str | None = None
    waive_known_defects: Any = None
    webhook: str | None = None
    webhook_form: Literal["full", "text"] = "full"
    exports: str | list[str] | None = None
    keep_reports: str | float | None = None


def read(config: Config, subject: str | None) -> Settings:
    """Checks everything now, so that no mistake waits for the end of a long run."""
    given, where = _table(config), _where(config)
    if not 0 <= given.repeats <= MAX_REPEATS:
        raise UsageError(f"{where}: repeats is {given.repeats}", f"Give 0 to {MAX_REPEATS}.")
    patterns = [_from_folder(config, text) for text in _texts(given.verifiers, f"{where}: verifiers")]
    verifiers, targets = lookup.select(config, patterns), _targets(config, _texts(given.on, f"{where}: on"))
    known = waivers(config, config.hosts, subject)
    return Settings(
        tuple(verifiers),
        tuple(replace(target, asked=to_probe(known, target.host)) for target in targets),
        given.repeats,
        _path(config, given.reports, "reports"),
        _retention(given.keep_output, f"{where}: keep_output"),
        known,
        _webhook(given.webhook, f"{where}: webhook"),
        given.webhook_form == "text",
        _exports(given.exports, f"{where}: exports"),
        _retention(given.keep_reports, f"{where}: keep_reports"),
        config.hosts,
        ("verifleet", "--config", os.path.abspath(config.path)) if config.path else ("verifleet",),
    )


def waivers(config: Config, hosts: Collection[str], subject: str | None) -> tuple[Waiver, ...]:
    given = _table(config)
    own = (
        () if given.waivers is None else read_waivers(_path(config, given.waivers, "waivers"), hosts, subject)
    )
    return own + waive_defects(given.waive_known_defects, defects.known(), _where(config))


def _where(config: Config) -> str:
    return f"{config.path}: [nightly]"


def _table(config: Config) -> _Table:
    return inputs.typed(dict(config.nightly), _Table, _where(config))


def _texts(value: str | list[str] | None, where: str) -> list[str]:
    texts = [value] if isinstance(value, str) else value
    if texts is not None and not (texts and all(texts)):
        raise UsageError(f"{where} is empty, or has an empty item", "Fill it in, or leave it out for all.")
    return texts or []


def _path(config: Config, text: str, key: str) -> Path:
    if not text or "\0" in text:
        raise UsageError(f"{_where(config)}: {key} is not a path", "Correct it, or leave it out.")
    return config.folder / os.path.expanduser(text)


def _from_folder(config: Config, pattern: str) -> str:
    """A script's path starts at the configuration, wherever the timer starts the command."""
    path = config.folder / os.path.expanduser(pattern)
    return str(path) if pattern not in config.verifiers and os.path.lexists(path) else pattern


def _targets(config: Config, on: list[str]) -> tuple[Target, ...]:
    try:
        targets = selection.select(config.hosts, on)
    except UsageError as error:
        raise UsageError(f"{_where(config)}: {error.cause.replace('--on', 'on')}", error.next_step) from None
    if condition := next((text for target in targets for text in target.only_if), None):
        raise UsageError(
            f"{_where(config)}: on tests {condition}, so a host that changed would drop out unnoticed",
            "Choose hosts by name or @tag, and make the condition one of their promises.",
        )
    return tuple(targets)


def _exports(value: str | list[str] | None, where: str) -> Collection[str]:
    if value is None:
        return FORMATS
    chosen = [name.strip().lower() for name in ([value] if isinstance(value, str) else value)]
    for name in (name for name in chosen if name not in FORMATS):
        raise UsageError(f"{where}: there is no format {name!r}", f"Choose from {', '.join(FORMATS)}.")
    return chosen


def _retention(value: str | float | None, where: str) -> timedelta | None:
    if value is None:
        return None
    if not re.search("[a-zA-Z]", str(value)):  # read as seconds, `30` would delete nearly everything
        raise UsageError(f"{where}: {value!r} has no unit", 'Write it as in "30d".')
    return timedelta(seconds=min(inputs.parse_seconds(value, where), _CENTURY.total_seconds()))


def _webhook(configured: str | None, where: str) -> str | None:
    from_environment = os.environ.get(WEBHOOK_VARIABLE, "").strip()
    url = from_environment or configured
    if url is None:
        return None
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch("[!-~]+", url.strip()):
        raise UsageError(
            f"{WEBHOOK_VARIABLE if from_environment else where} is not an http or https URL",
            "Correct it, with %20 for a space. It is not shown here, as it may hold a secret.",
        )
    return url.strip()
