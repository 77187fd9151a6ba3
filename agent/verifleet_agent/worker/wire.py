"""How a command's input and output cross Redis, which may lose, delay or repeat any message.

    verifleet:HOST:jobs            the Celery queue; each task carries one packet of input
    verifleet:HOST:out:SESSION     a list of the worker's replies
    verifleet:HOST:lease:SESSION   the count of output packets that the coordinator has taken

Packets are numbered in each direction, taken only in order, and sent again until they are counted. The
coordinator keeps renewing the lease. Without it the worker takes no packet, so nothing starts late.

    input    {"command": [WORD, ...]}, then {"stdin": BASE64} ..., then {"end": true}
    output   {"opened": {"state_dir", "cgroup"}}, then {"stdout" or "stderr": BASE64} ..., then {"end": true}
    task     relay(PROTOCOL, SESSION, NUMBER, PACKET)
    reply    {"protocol", "relay", "taken", "number", "packet"}; a heartbeat lacks the last two

`relay` is random for each command that a worker starts, and null if the worker does not know the session.

Any later protocol keeps the task's first two arguments and the reply's first key, so that a mismatch shows.
"""

from __future__ import annotations

import time
from base64 import b64encode
from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import quote

PROTOCOL = 1
TASK = "verifleet.relay"
PACKET_BYTES = 256 << 10
TICK_SECONDS = 0.5
LEASE_SECONDS = 10
OUTAGE_SECONDS = 70  # a minute, and time to reconnect
KEEP_SECONDS = 120  # then Redis drops a queue or a list that nobody is using

_RESEND_SECONDS = 2.0


@dataclass(frozen=True)
class Keys:
    host: str

    @property
    def quoted(self) -> str:
        """Without colons, spaces or glob characters, so that no host's pattern covers another's keys."""
        return quote(self.host, safe="")

    @property
    def every(self) -> str:
        return f"verifleet:{self.quoted}:*"

    @property
    def jobs(self) -> str:
        return f"verifleet:{self.quoted}:jobs"

    def out(self, session: str) -> str:
        return f"verifleet:{self.quoted}:out:{session}"

    def lease(self, session: str) -> str:
        return f"verifleet:{self.quoted}:lease:{session}"


def pool_queue(pool: str) -> str:
    return f"verifleet:@{quote(pool, safe='')}:shares"  # a host's quoted name has no @


class Outbox:
    """The packets that the other end has not yet counted."""

    def __init__(self) -> None:
        self._packets: deque[dict[str, Any]] = deque()
        self._first = 0
        self._sent = 0
        self._moved = time.monotonic()

    def __len__(self) -> int:
        return len(self._packets)

    def add(self, packet: dict[str, Any]) -> None:
        self._packets.append(packet)

    def add_bytes(self, stream: str, data: bytes) -> None:
        for start in range(0, len(data), PACKET_BYTES):
            self.add({stream: b64encode(data[start : start + PACKET_BYTES]).decode()})

    def unsent(self, most: int | None = None) -> list[tuple[int, dict[str, Any]]]:
        """With their numbers. They count as sent from now on."""
        packets = list(islice(enumerate(self._packets, self._first), self._sent, most and self._sent + most))
        if packets and not self._sent:
            self._moved = time.monotonic()
        self._sent += len(packets)
        return packets

    def acknowledge(self, taken: int) -> bool:
        """True if that is news."""
        count = max(min(taken - self._first, len(self._packets)), 0)
        for _ in range(count):
            self._packets.popleft()
        self._first += count
        self._sent = max(self._sent - count, 0)
        if count:
            self._moved = time.monotonic()
        return count > 0

    def rewind_if_lost(self, queued: int) -> None:
        """While Redis still holds `queued` messages, the reader is only slow, and more would not help."""
        if not queued and time.monotonic() - self._moved > _RESEND_SECONDS:
            self._sent = 0
