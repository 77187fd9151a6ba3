"""The broker's URL, and the clients made from it. Reading a URL imports neither Celery nor redis."""

from __future__ import annotations

import os
import re
import socket
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

if TYPE_CHECKING:
    from celery import Celery
    from redis import Redis

_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SHAPE = "Write redis://USER:PASSWORD@HOST:PORT/0, or rediss:// for TLS, with the password %-encoded."
_SOCKET: dict[str, Any] = {
    "socket_timeout": 5,
    "socket_connect_timeout": 5,
    # An idle worker only listens, and would otherwise never learn that its connection is dead.
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, name): value
        for name, value in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 3))
        if hasattr(socket, name)
    },
}


class BrokerError(Exception):
    """Its two arguments are the cause and the next step. Neither repeats the URL."""


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    database: int
    user: str | None
    password: str | None = field(repr=False)
    tls: bool
    files: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, url: str, folder: str = "") -> Broker:
        """Relative paths of certificates start at `folder`."""
        try:
            parts = urlsplit(url.strip())
            port = parts.port or 6379
            (parts.hostname or "").encode("idna")
        except ValueError:
            raise BrokerError("The broker's URL cannot be read", _SHAPE) from None
        tls = parts.scheme == "rediss"
        whole = re.fullmatch("/?[0-9]{0,5}", parts.path) and not parts.fragment
        if not ((tls or parts.scheme == "redis") and parts.hostname and whole):
            raise BrokerError("The broker's URL cannot be read", _SHAPE)
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        if tls and options.get("ssl_cert_reqs", "").lower() in ("required", "cert_required"):
            del options["ssl_cert_reqs"]  # Celery's users are used to saying so
        if not set(options) <= set(_FILES if tls else ()):
            raise BrokerError(
                "The broker's URL has an option that is not supported",
                f"Only rediss:// takes any: {', '.join(_FILES)}. The certificate is always checked.",
            )
        files = tuple((name, os.path.join(folder, path)) for name, path in options.items())
        user, password = (unquote(text) if text else None for text in (parts.username, parts.password))
        return cls(parts.hostname, port, int(parts.path.lstrip("/") or 0), user, password, tls, files)

    def __str__(self) -> str:
        return self._url(f"{quote(self.user, safe='')}@" if self.user else "")

    def client(self) -> Redis:
        """It never retries by itself: a repeated command is the caller's decision."""
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        return Redis(
            self.host,
            self.port,
            self.database,
            username=self.user,
            password=self.password,
            ssl=self.tls,
            protocol=2,
            max_connections=1 << 16,  # each session holds one
            retry=Retry(NoBackoff(), 0),
            **_SOCKET,
            **self._tls_options(),
        )

    def app(self) -> Celery[Any]:
        from celery import Celery

        login = f"{quote(self.user or '', safe='')}:{quote(self.password or '', safe='')}@"
        url = self._url(login if self.user or self.password else "")
        app: Celery[Any] = Celery("verifleet", backend="disabled", set_as_current=False, fixups=[])
        app.conf.update(
            broker_url=url,
            broker_read_url=url,  # these two outrank a CELERY_BROKER_URL meant for another program
            broker_write_url=url,
            broker_use_ssl=self._tls_options(),
            # With emulated acknowledgements, a worker crashes or stalls when Redis restarts.
            broker_transport_options={
                "ack_emulation": False,
                "priority_steps": [0],
                "body_encoding": "utf-8",  # packets are in base64 already; again would add a third
                "max_retries": 0,
                **_SOCKET,
            },
            broker_channel_error_retry=True,
            accept_content=["json"],
            task_serializer="json",
            task_ignore_result=True,
            task_publish_retry=False,
            worker_cancel_long_running_tasks_on_connection_loss=True,  # there are none; unset, it warns
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=0,
        )
        return app

    def refusal(self, error: BaseException) -> BrokerError | None:
        """What to tell the user if waiting will not cure `error`."""
        import ssl

        from redis import exceptions

        cause = error.__context__
        if isinstance(error, exceptions.AuthenticationError):
            return BrokerError(f"the broker {self} refused the login", "Check the user and the password.")
        if isinstance(error, exceptions.NoPermissionError):
            return BrokerError(
                f"the broker {self} denies this user the keys that it needs",
                "Check the user and the name of the host or pool, and load what `verifleet acl` prints.",
            )
        if isinstance(cause, ssl.SSLCertVerificationError):
            return BrokerError(
                f"the certificate of the broker {self} is not trusted: {cause.verify_message}",
                "Name its authority's file with ?ssl_ca_certs=PATH.",
            )
        for name, path in self.files:
            if not os.access(path, os.R_OK):
                return BrokerError(f"the broker's {name}, {path}, cannot be read", "Check the path.")
        if isinstance(error, (exceptions.OutOfMemoryError, exceptions.ReadOnlyError)) or "MISCONF" in str(
            error
        ):
            return None  # it is full, has become a replica, or cannot save
        if isinstance(error, (exceptions.ResponseError, exceptions.InvalidResponse)):
            said = str(error).replace(self.password, "***") if self.password else str(error)
            return BrokerError(f"the broker {self} answered: {said[:200]}", "Check its URL and its log.")
        return None

    def _url(self, login: str) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'rediss' if self.tls else 'redis'}://{login}{host}:{self.port}/{self.database}"

    def _tls_options(self) -> dict[str, Any]:
        import ssl

        checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        return {**checked, **dict(self.files)} if self.tls else {}
