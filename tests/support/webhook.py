"""A webhook on a free loopback port, which keeps what it is sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "s3cret-t0ken"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.login = self.headers["Authorization"]
        if self.server.status is None:
            self.wfile.write(f"no HTTP at {self.path}\n".encode())
            return
        if self.server.status == 200:
            self.server.taken.append(body)
        self.send_response(self.server.status, f"said of {self.path}")
        self.send_header("Location", "/moved")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def running_webhook():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.status, server.taken = 200, []
        server.url = f"http://127.0.0.1:{server.server_port}/hook/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
