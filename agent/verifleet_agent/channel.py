"""The agent's end of the link. Its own threads read and write, so a stalled link never delays a deadline."""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Callable

from verifleet_agent.contract.messages import BEAT_SECONDS, MARK, Piece, Want, encode

# Results that come quicker than this share a packet, and a commit at the other end.
_GATHER_SECONDS = 0.1


class Channel:
    def __init__(self, on_cancel: Callable[[], None]) -> None:
        self.dropped = False
        self._on_cancel = on_cancel
        self._inbox: queue.SimpleQueue[tuple[str, Any] | None] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._pieces: queue.SimpleQueue[tuple[Piece, bytes]] = queue.SimpleQueue()
        self._urgent = threading.Event()
        self._output = os.dup(1)
        os.dup2(2, 1)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, daemon=True).start()

    def receive(self) -> tuple[str, Any] | None:
        """The next message, or None once the coordinator has gone."""
        self._urgent.set()
        return self._inbox.get()

    def send(self, line: bytes) -> None:
        self._outbox.put(MARK + line)

    def ask(self, want: Want) -> None:
        self.send(encode("want", want))
        self._urgent.set()

    def piece(self, timeout: float) -> tuple[Piece, bytes] | None:
        """The next answer to `ask`."""
        try:
            return self._pieces.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._outbox.put(b"")
        self._urgent.set()
        self._writer.join(2 * BEAT_SECONDS)

    def _read(self) -> None:
        try:
            with suppress(OSError, ValueError):
                for line in sys.stdin.buffer:
                    ((kind, body),) = json.loads(line).items()
                    if kind == "cancel":
                        self._on_cancel()
                    elif kind == "piece":
                        piece = Piece(**body)
                        self._pieces.put((piece, sys.stdin.buffer.read(piece.length)))
                    else:
                        self._inbox.put((kind, body))
        finally:
            self.dropped = True
            self._inbox.put(None)

    def _write(self) -> None:
        lines = [MARK]
        while lines[-1]:
            try:
                lines = [self._outbox.get(timeout=BEAT_SECONDS)]
            except queue.Empty:
                lines = [MARK + encode("beat", True)]
            self._urgent.clear()
            while not self._outbox.empty():
                lines.append(self._outbox.get())
            began = time.monotonic()
            try:
                data = memoryview(b"".join(lines))
                while data:
                    data = data[os.write(self._output, data) :]
            except OSError:
                self.dropped = True
                return
            if lines[-1]:
                self._urgent.wait(began + _GATHER_SECONDS - time.monotonic())
