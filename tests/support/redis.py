"""A real Redis on a free loopback port, which a test may kill and start again."""

import shutil
import subprocess
from contextlib import contextmanager

from tests.support.waiting import accepts_connections, free_port, wait_until


class Redis:
    def __init__(self, folder, *options, tls=False):
        """`options` are redis-server's own. With `tls`, it has a self-signed `certificate`."""
        self.folder, self.port, self.tls = folder, free_port(), tls
        self.certificate = folder / "certificate.pem"
        self._options = [*map(str, options), *(self._secure() if tls else ["--port", str(self.port)])]
        self._process = None

    @property
    def url(self):
        if self.tls:
            return f"rediss://127.0.0.1:{self.port}/0?ssl_ca_certs={self.certificate}"
        return f"redis://127.0.0.1:{self.port}/0"

    def url_for(self, user, password):
        return self.url.replace("://", f"://{user}:{password}@", 1)

    def start(self):
        program = shutil.which("redis-server")
        assert program, "redis-server is missing: run `make setup`"
        fixed = ["--bind", "127.0.0.1", "--save", "", "--dir", self.folder, "--logfile", "log"]
        self._process = subprocess.Popen([program, *fixed, *self._options])

        def listens():
            assert self._process.poll() is None, (self.folder / "log").read_text()
            return accepts_connections(self.port)

        wait_until(listens, "Redis to listen")

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def full(self):
        import redis

        with redis.Redis("127.0.0.1", self.port) as client:
            client.config_set("maxmemory", 1)
            try:
                yield
            finally:
                client.config_set("maxmemory", 0)

    def _secure(self):
        key = self.folder / "key.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
        files = ["-keyout", key, "-out", self.certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
        listen = ["--port", "0", "--tls-port", str(self.port), "--tls-auth-clients", "no"]
        return [*listen, "--tls-cert-file", self.certificate, "--tls-key-file", key]


@contextmanager
def running_redis(folder, *options, tls=False):
    folder.mkdir(parents=True, exist_ok=True)
    server = Redis(folder, *options, tls=tls)
    server.start()
    try:
        yield server
    finally:
        server.kill()
