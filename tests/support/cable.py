"""A loopback TCP relay whose connections a test can cut, stall or slow down."""

import math
import select
import socket
import threading
import time
from contextlib import suppress

from tests.support.sshd import CLIENTS
from tests.support.waiting import wait_until


class Cable:
    def __init__(self, target_port, bits_per_second=None):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._live, self._dangling = {}, []
        self.uploaded = 0  # bytes towards the server
        self.stall_at = None  # a value of `uploaded` past which nothing is carried
        self._rate, self._lines = bits_per_second, (threading.Lock(), threading.Lock())
        threading.Thread(target=self._accept, daemon=True).start()

    def ssh_host(self, server, user, identity, folder, client="fabric"):
        """A `[hosts.NAME]` table that reaches `server`, an sshd or a guest, through this cable."""
        known = folder / "known_hosts"
        known.write_text(server.known_hosts.read_text().replace(f"]:{server.port} ", f"]:{self.port} "))
        return {
            "transport": "ssh",
            "address": f"{user}@127.0.0.1:{self.port}",
            "identity_file": str(identity),
            "known_hosts": str(known),
            "ssh_args": CLIENTS[client],
        }

    def cut(self, *, tell_server=True):
        """Returns how many connections there were. An untold server keeps its end, as after a power cut."""
        pairs, self._live = self._live, {}
        for client, server in list(pairs.items()):
            self._dangling.append(server)
            for end in (client, server) if tell_server else (client,):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
        return len(pairs)

    def wait_until_stalled(self):
        wait_until(lambda: self.uploaded >= self.stall_at, "the upload to get that far")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for end in (self._listener, *self._dangling):
            end.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, client):
        with client, suppress(OSError, ValueError):
            self._live[client] = server = socket.create_connection(self._target)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while client in self._live:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    break
                if self._rate:
                    with self._lines[source is client]:  # all connections share each direction
                        time.sleep(len(data) * 8 / self._rate)
                (server if source is client else client).sendall(data)
                self.uploaded += len(data) if source is client else 0
                while self.uploaded >= (self.stall_at or math.inf) and client in self._live:
                    time.sleep(0.02)
        if server := self._live.pop(client, None):
            server.close()
