"""The configuration and the store that a command or a `Fleet` works with."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from verifleet import config, inputs
from verifleet.config import Config
from verifleet.results.progress import Display, unwatched

if TYPE_CHECKING:
    from verifleet.store import Store

_PATIENCE = "VERIFLEET_DB_PATIENCE"


@dataclass(frozen=True)
class Project:
    """The environment stands in for a path or a URL that is not given."""

    given_path: str | None
    given_url: str | None
    say: Callable[[str], None]  # is told what is no part of a result, such as a wait for the database
    display: Display = unwatched

    @property
    def config_path(self) -> Path | None:
        path = self.given_path or os.environ.get("VERIFLEET_CONFIG")
        return Path(path) if path else None

    @cached_property
    def config(self) -> Config:
        return config.load(self.config_path)

    def database_url(self, loaded: Config | None = None) -> str:
        return self.given_url or os.environ.get("VERIFLEET_DB") or (loaded or self.config).database_url

    def open_store(self, loaded: Config | None = None) -> AbstractContextManager["Store"]:
        from verifleet import store
        from verifleet.store.patience import DEFAULT_SECONDS, Patience

        seconds = inputs.parse_seconds(os.environ.get(_PATIENCE) or DEFAULT_SECONDS, _PATIENCE)
        return store.open_store(self.database_url(loaded), Patience(seconds, self.say))
