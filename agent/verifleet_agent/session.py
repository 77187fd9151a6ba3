"""The agent's life: answer a probe, run batches, and leave when the coordinator does."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from typing import Any, NoReturn

from verifleet_agent.channel import Channel
from verifleet_agent.contract import messages
from verifleet_agent.contract.messages import Batch, Ending, Hello, Outcome, ProbeRequest, encode
from verifleet_agent.jobs import recovery
from verifleet_agent.jobs.journal import Journal, Ledger
from verifleet_agent.jobs.runner import Runner
from verifleet_agent.jobs.setbacks import Stopped
from verifleet_agent.jobs.staging import Stage
from verifleet_agent.jobs.supervisor import Supervisor
from verifleet_agent.probe import probe
from verifleet_agent.scratch.lease import Scratchpad

# Passes Ctrl-C on to the agent that runs the batch, which obeys only if it has no coordinator of its own.
# By default this signal is ignored, so verifiers need no other disposition for it.
_CANCEL_IF_ORPHANED = signal.SIGURG
_FORGOTTEN = "the host has already handed over its result, to another copy of the database"


def serve(state_dir: str) -> NoReturn:
    channel = None
    try:
        supervisor = Supervisor()
        channel = Channel(on_cancel=supervisor.cancel)
        Session(state_dir, channel, supervisor).serve()
    except Exception as error:
        fault = encode("fault", f"{type(error).__name__}: {error}")
        if channel:
            channel.send(fault)
        else:
            os.write(1, messages.MARK + fault)
    finally:
        if channel:
            channel.close()
        # Always 0: any other status tells the shell that started us to try the next Python.
        os._exit(0)


class Session:
    def __init__(self, state_dir: str, channel: Channel, supervisor: Supervisor) -> None:
        self._channel = channel
        self._supervisor = supervisor
        self._journal = Journal(state_dir)
        self._stage = Stage(state_dir, supervisor, channel, self._stopping)
        self._ledgers: dict[str, Ledger] = {}
        self._prepared = False
        signal.signal(_CANCEL_IF_ORPHANED, lambda *_: supervisor.cancel() if channel.dropped else None)

    def serve(self) -> None:
        try:
            for kind, body in iter(self._channel.receive, None):
                self._handle(kind, body)
                if self._supervisor.cancelled:
                    break
        finally:
            self._stage.clear()

    def _handle(self, kind: str, body: Any) -> None:
        if kind == "probe":
            self._probe(messages.read_probe_request(body))
        elif kind in ("run", "withdraw"):
            batch = messages.read_batch(body)
            self._prepare()
            ledger = self._take_over(batch.id)
            if ledger:
                # Released at once, so that an agent whose link hangs half open keeps nobody waiting.
                try:
                    self._run(batch, ledger, withdraw=kind == "withdraw")
                finally:
                    if self._stopping() or not batch.continues:
                        self._stage.clear()
                    ledger.release()
            self._channel.send(encode("done", batch.id))
        elif kind == "confirm" and body in self._ledgers and self._ledgers[body].try_lock():
            self._ledgers[body].confirm()
            self._ledgers.pop(body).close()

    def _probe(self, request: ProbeRequest) -> None:
        snapshot, facts = probe(request)
        self._scratchpad = Scratchpad(snapshot, request.settings)
        self._runner = Runner(self._supervisor, self._scratchpad, facts, self._stage)
        self._channel.send(encode("hello", Hello(self._journal.id, facts, self._journal.place)))

    def _prepare(self) -> None:
        """Not until the first batch, because a probe changes nothing on the host."""
        if not self._prepared:
            recovery.sweep(self._journal)
            recovery.prune(self._journal)
            self._stage.setups.recover()
            self._stage.cache.prune()
            self._journal.reserve_room()
            self._scratchpad.prepare()
            self._prepared = True

    def _run(self, batch: Batch, ledger: Ledger, *, withdraw: bool) -> None:
        if ledger.confirmed:
            for job in batch.jobs:
                forgotten = Outcome(job.attempt, batch.probe, Ending.INTERRUPTED, detail=_FORGOTTEN)
                self._channel.send(encode("result", forgotten))
            return
        # Finished jobs come first, because on a full disk the batch cannot be accepted again.
        finished = {attempt: entry.result for attempt, entry in ledger.entries.items() if entry.result}
        for job in batch.jobs:
            if job.attempt in finished:
                self._channel.send(finished[job.attempt])
        left = [job for job in batch.jobs if job.attempt not in finished]
        if left:
            ledger.accept(batch)
        recovery.recover(ledger, in_use=self._stage.folders)
        with suppress(Stopped):
            for job in left:
                result = ledger.entries[job.attempt].result
                if result is None and self._stopping():
                    continue
                if result is None and withdraw:
                    result = ledger.note_result(Outcome(job.attempt, batch.probe, Ending.WITHDRAWN))
                self._channel.send(result or self._runner.run(job, batch, ledger)[1])

    def _take_over(self, batch: str) -> Ledger | None:
        """Waits while an earlier agent, whose link has dropped, finishes the job that it was running."""
        if batch not in self._ledgers:
            self._ledgers[batch] = self._journal.open(batch)
        ledger = self._ledgers[batch]
        while not ledger.try_lock():
            if self._stopping():
                holder = ledger.holder() if self._supervisor.cancelled else None
                if holder and holder.alive:
                    with suppress(OSError):
                        os.kill(holder.pid, _CANCEL_IF_ORPHANED)
                return None
            time.sleep(0.05)
        return ledger

    def _stopping(self) -> bool:
        return self._supervisor.cancelled or self._channel.dropped
