"""Summaries wait in a folder until the webhook has taken them. Its URL appears in no message and no file."""

import base64
import http.client
import json
import ssl
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

from verifleet.reports.files import write_report

_SECONDS = 15


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET, drop the summary and report success."""

    def redirect_request(self, *_: object) -> None:
        return None


class Outbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, name: str, summary: object) -> None:
        """They are sent in the order of their names."""
        write_report(self._folder / f"{name}.json", json.dumps(summary))

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def send(self, url: str) -> str | None:
        """Says what went wrong, if anything did. What was not taken stays for the next time."""
        problem = None
        for path in self.waiting():
            try:
                _post(url, path.read_bytes())
                path.unlink()
            except urllib.error.HTTPError as error:  # it may dislike just this one
                error.close()
                problem = f"it answered with HTTP status {error.code}"
            except (OSError, ValueError, http.client.HTTPException) as error:
                return _without_the_url(error)
        return problem


def _post(url: str, body: bytes) -> None:
    parts = urlsplit(url)
    login, _, server = parts.netloc.rpartition("@")
    headers = {"Content-Type": "application/json", "User-Agent": "verifleet"}
    if login:
        pair = unquote_to_bytes(login if ":" in login else f"{login}:")
        headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
    request = urllib.request.Request(parts._replace(netloc=server).geturl(), body, headers)
    urllib.request.build_opener(_NoRedirects).open(request, timeout=_SECONDS).close()


def _without_the_url(error: Exception) -> str:
    """Many of these errors quote part of the URL, so only words of the system's or our own are passed on."""
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({cause.reason})"
    if isinstance(cause, TimeoutError):
        return f"it was silent for {_SECONDS} s"
    return cause.strerror if isinstance(cause, OSError) and cause.strerror else "it gave no HTTP answer"
