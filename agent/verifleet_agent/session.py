"""The agent's life: answer a probe, run batches, and leave when the coordinator does."""

from __future__ import annotations

import os
import time
from typing import Any, NoReturn

from verifleet_agent import messages
from verifleet_agent.channel import Channel
from verifleet_agent.facts.collect import collect
from verifleet_agent.facts.interpret import interpret
from verifleet_agent.journal import Journal, Ledger
from verifleet_agent.messages import Batch, Hello, ProbeRequest, encode
from verifleet_agent.recovery import recover
from verifleet_agent.runner import Runner
from verifleet_agent.scratch import Scratchpad
from verifleet_agent.supervisor import Supervisor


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
        self._work_dir = os.path.join(state_dir, "work")
        os.makedirs(self._work_dir, 0o700, exist_ok=True)
        self._ledgers: dict[str, Ledger] = {}
        self._prepared = False

    def serve(self) -> None:
        try:
            for kind, body in iter(self._channel.receive, None):
                self._handle(kind, body)
                if self._supervisor.cancelled:
                    break
        finally:
            for ledger in self._ledgers.values():
                ledger.close()

    def _handle(self, kind: str, body: Any) -> None:
        if kind == "probe":
            self._probe(messages.read_probe_request(body))
        elif kind == "run":
            batch = messages.read_batch(body)
            self._run(batch)
            self._channel.send(encode("done", batch.id))
        elif kind == "confirm" and body in self._ledgers:
            self._ledgers[body].confirm()

    def _probe(self, request: ProbeRequest) -> None:
        snapshot = collect("/", request.settings.cgroup_parent, request.programs)
        facts = interpret(snapshot, request.settings)
        self._scratchpad = Scratchpad(snapshot, request.settings)
        self._runner = Runner(self._supervisor, self._scratchpad, facts, self._work_dir)
        self._channel.send(encode("hello", Hello(self._journal.id, facts)))

    def _run(self, batch: Batch) -> None:
        ledger = self._take_over(batch.id)
        if ledger is None or ledger.confirmed:
            return
        ledger.accept(batch)
        if not self._prepared:
            self._scratchpad.prepare()
            self._prepared = True
        for job in batch.jobs:
            result = ledger.entries[job.attempt].result
            if result is None and not self._stopping():
                outcome = self._runner.run(job, ledger)
                result = ledger.note_result(outcome) if outcome else None
            if result:
                self._channel.send(result)

    def _take_over(self, batch: str) -> Ledger | None:
        """Waits while an earlier agent, whose link has dropped, finishes the job that it was running."""
        if batch not in self._ledgers:
            ledger = self._journal.open(batch)
            while not ledger.try_lock():
                if self._stopping():
                    ledger.close()
                    return None
                time.sleep(0.05)
            recover(ledger)
            self._ledgers[batch] = ledger
        return self._ledgers[batch]

    def _stopping(self) -> bool:
        return self._supervisor.cancelled or self._channel.dropped
