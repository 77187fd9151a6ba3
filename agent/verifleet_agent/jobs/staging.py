"""Puts in place what a job needs besides its own script: its folder, the artifacts and its set-up."""

from __future__ import annotations

import os
from typing import Callable

from verifleet_agent.channel import Channel
from verifleet_agent.contract import placeholders
from verifleet_agent.contract.messages import Batch, Job
from verifleet_agent.contract.records import dataclass, field
from verifleet_agent.jobs.blob_cache import BlobCache
from verifleet_agent.jobs.copies import Copies
from verifleet_agent.jobs.journal import Ledger
from verifleet_agent.jobs.setups import Setups
from verifleet_agent.jobs.supervisor import Supervisor
from verifleet_agent.jobs.workspace import Workspace


@dataclass(frozen=True)
class Staged:
    folder: str | None = None  # the copy of its folder
    values: dict[str, str] = field(default_factory=dict)  # of its placeholders
    artifacts: dict[str, str] = field(default_factory=dict)  # by name, the digests that were checked


class Stage:
    def __init__(
        self, state_dir: str, supervisor: Supervisor, channel: Channel | None, stopping: Callable[[], bool]
    ) -> None:
        self._work_dir = os.path.join(state_dir, "work")
        os.makedirs(self._work_dir, 0o700, exist_ok=True)
        self.workspace = Workspace(self._work_dir)
        self.cache = BlobCache(state_dir, channel, stopping)
        self.setups = Setups(state_dir, self._work_dir, self.cache, supervisor, stopping)
        self._copies: Copies | None = None

    @property
    def folders(self) -> list[str]:
        return [self.workspace.folder, *(self._copies.tops if self._copies else ())]

    def prepare(self, job: Job, batch: Batch, ledger: Ledger) -> Staged:
        """Raises one of `setbacks`, or OSError."""
        program = job.program
        self._copies = self._copies or Copies(self.cache, self._work_dir, ledger.note_folder)
        self._copies.keep_only([program.folder, *batch.artifacts])
        folder = self._copies.of(program.folder) if program.folder else None
        values = self._copies.values(placeholders.of_program(program), batch)
        for artifact in batch.artifacts:
            self.cache.checked(artifact.blob)
        if program.setup:
            self.setups.bring_up(program.setup, batch)
        return Staged(folder, values, {artifact.name: artifact.sha256 for artifact in batch.artifacts})

    def clear(self) -> None:
        """At the end of a batch."""
        self.workspace.discard()
        self.setups.take_down()
        if self._copies:
            self._copies.keep_only()
            self._copies = None
