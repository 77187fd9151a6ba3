"""Runs a command for each session of a coordinator, and relays its input and output, as sshd would."""

from __future__ import annotations

import json
import logging
import os
import queue
import select
import subprocess
import threading
import time
from base64 import b64decode
from contextlib import suppress
from typing import IO, Any

from redis import Redis, RedisError

from verifleet_agent.worker import wire
from verifleet_agent.worker.wire import Keys, Outbox

_WINDOW_PACKETS = 256  # past this, the command's output waits in its pipe
_RENEWAL_SECONDS = 3.0  # Redis may restart unnoticed, and forget a lease that is about to be renewed

log = logging.getLogger(__name__)


class Relay:
    def __init__(self, client: Redis, keys: Keys, state_dir: str | None, cgroup: str | None) -> None:
        self.client = client
        self.keys = keys
        self.offer = {"state_dir": state_dir, "cgroup": cgroup}
        self.closing = False
        self._sessions: dict[str, _Session] = {}

    def deliver(self, protocol: object, session: str, *rest: Any) -> None:
        """The Celery task. It only hands over, so one session never keeps another waiting."""
        self._sessions = {name: known for name, known in self._sessions.items() if known.is_alive()}
        if protocol == wire.PROTOCOL and session not in self._sessions and rest[0] == 0:
            self._sessions[session] = _Session(self, session)
            self._sessions[session].start()
        if protocol == wire.PROTOCOL and session in self._sessions:
            self._sessions[session].hand(*rest)
            return
        with suppress(RedisError):
            out = self.keys.out(session)
            pipeline = self.client.pipeline(transaction=False)
            pipeline.rpush(out, json.dumps({"protocol": wire.PROTOCOL, "relay": None, "taken": 0}))
            pipeline.expire(out, wire.KEEP_SECONDS)
            pipeline.execute()

    def drain(self) -> None:
        """Has each agent finish the job that it is running, and waits for that."""
        self.closing = True
        for session in self._sessions.values():
            session.join()


class _Session(threading.Thread):
    def __init__(self, relay: Relay, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self._relay = relay
        self._id = os.urandom(8).hex()
        self._inbox: queue.SimpleQueue[tuple[int, dict[str, Any]]] = queue.SimpleQueue()
        self._bell, self._ringer = (
            open(fd, mode, buffering=0)  # noqa: SIM115
            for fd, mode in zip(os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC), ("rb", "wb"))
        )
        self._outbox = Outbox()
        self._taken = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._stdin: IO[bytes] | None = None
        self._unwritten = bytearray()
        self._input_ended = False
        self._streams: dict[IO[bytes], str] = {}
        self._gone_at = time.monotonic()  # at first, there must be a lease
        self._reached = time.monotonic()

    def hand(self, number: int, packet: dict[str, Any]) -> None:
        self._inbox.put((number, packet))
        with suppress(OSError, ValueError):
            self._ringer.write(b"\0")

    def run(self) -> None:
        try:
            while self._turn():
                pass
        finally:
            # To an agent this is a dropped link: it finishes the running job, and keeps the result.
            for pipe in filter(None, (self._stdin, *self._streams, self._bell, self._ringer)):
                pipe.close()
        if self._process:
            self._process.wait()

    def _turn(self) -> bool:
        self._move_bytes()
        try:
            # Taken before the lease is read, so that the lease is the newer of the two.
            arrived = [self._inbox.get() for _ in range(self._inbox.qsize())]
            if self._exchange():
                for number, packet in arrived:
                    if number == self._taken:
                        self._taken += 1
                        self._take(packet)
                if arrived:
                    self._exchange()
            elif time.monotonic() >= self._gone_at or self._input_ended:
                return False
            self._reached = time.monotonic()
        except RedisError as error:
            if time.monotonic() - self._reached > wire.OUTAGE_SECONDS:
                log.warning("session %s is given up: %s", self.name, error)
                return False
            self._gone_at = time.monotonic() + wire.LEASE_SECONDS
            time.sleep(wire.TICK_SECONDS)
        return not self._relay.closing

    def _exchange(self) -> bool:
        """Sends what is new, or else a heartbeat. False if the coordinator holds no lease."""
        relay, out = self._relay, self._relay.keys.out(self.name)
        replies = [self._reply(number=number, packet=packet) for number, packet in self._outbox.unsent()]
        pipeline = relay.client.pipeline(transaction=False)
        pipeline.get(relay.keys.lease(self.name))
        pipeline.llen(out)
        if self._taken:
            pipeline.rpush(out, *replies or [self._reply()])
            pipeline.expire(out, wire.KEEP_SECONDS)
        lease, queued, *_ = pipeline.execute()
        if lease is not None:
            self._outbox.acknowledge(int(lease))
            self._outbox.rewind_if_lost(queued)
            self._gone_at = time.monotonic() + _RENEWAL_SECONDS
        return lease is not None

    def _reply(self, **more: object) -> str:
        return json.dumps({"protocol": wire.PROTOCOL, "relay": self._id, "taken": self._taken, **more})

    def _take(self, packet: dict[str, Any]) -> None:
        if "command" in packet:
            self._start(packet["command"])
        elif "stdin" in packet:
            self._unwritten += b64decode(packet["stdin"])
        else:
            self._input_ended = True
        self._feed()

    def _start(self, command: list[str]) -> None:
        log.info("session %s starts", self.name)
        self._outbox.add({"opened": self._relay.offer})
        try:
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            self._outbox.add_bytes("stderr", f"cannot start {command[0]}: {error.strerror}".encode())
            self._outbox.add({"end": True})
            return
        assert process.stdin and process.stdout and process.stderr
        os.set_blocking(process.stdin.fileno(), False)
        self._stdin = process.stdin
        self._streams = {process.stderr: "stderr", process.stdout: "stdout"}  # last words before the end

    def _move_bytes(self) -> None:
        poller = select.poll()
        for pipe in (self._bell, *(self._streams if len(self._outbox) < _WINDOW_PACKETS else ())):
            poller.register(pipe, select.POLLIN)
        if self._stdin and self._unwritten:
            poller.register(self._stdin, select.POLLOUT)
        ready = dict(poller.poll(wire.TICK_SECONDS * 1000))
        self._bell.read(4096)
        self._feed()
        for pipe, name in list(self._streams.items()):
            if pipe.fileno() not in ready:
                continue
            if data := pipe.read(wire.PACKET_BYTES):
                self._outbox.add_bytes(name, data)
                continue
            pipe.close()
            del self._streams[pipe]
            if name == "stdout":
                self._outbox.add({"end": True})

    def _feed(self) -> None:
        if not self._stdin:
            return
        try:
            del self._unwritten[: self._stdin.write(self._unwritten) or 0]
        except BrokenPipeError:
            self._unwritten.clear()
        if self._input_ended and not self._unwritten:
            self._stdin.close()
            self._stdin = None
