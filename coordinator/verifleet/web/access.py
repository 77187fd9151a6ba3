"""Who may read from the server."""

import base64
import contextlib
import hmac
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from verifleet.errors import UsageError

TOKEN_VARIABLE = "VERIFLEET_TOKEN"
_SHORTEST_TOKEN = 16
_NAME = r"[a-z0-9_.-]+"

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


@dataclass(frozen=True)
class Access:
    address: Address
    names: frozenset[str]
    token: str | None = field(repr=False)

    @classmethod
    def checked(cls, listen: str, names: Iterable[str] = (), token: str | None = None) -> "Access":
        address = _address("127.0.0.1" if listen == "localhost" else listen)
        if address is None:
            raise UsageError(f"--listen {listen!r} is not an IP address", "Give one such as 127.0.0.1.")
        make_one = f"Set {TOKEN_VARIABLE} to a secret, such as the output of `openssl rand -hex 24`."
        if not token and not address.is_loopback:
            raise UsageError(f"Listening on {address} needs a token, since it is not loopback", make_one)
        if token and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
            raise UsageError(
                f"The token must be at least {_SHORTEST_TOKEN} ASCII characters, with no spaces", make_one
            )
        return cls(address, frozenset(("localhost", *map(_allowed_name, names))), token or None)

    def knows_host(self, header: str, reached: str | None) -> bool:
        """Another site can point its own name at us to read our pages, but its Host header then says so.

        `reached` is the address on which the request came in.
        """
        match = re.fullmatch(rf"(?:({_NAME})|\[([0-9a-f:.]+)\])(?::[0-9]+)?", header.lower())
        if not match:
            return False
        name = (match[1] or match[2]).rstrip(".")
        address = _address(name)
        own = address is not None and (address.is_loopback or address in (self.address, _address(reached)))
        return own or name in self.names

    def admits(self, authorization: str) -> bool:
        """The token comes as a bearer token, or as the password of any user."""
        if self.token is None:
            return True
        scheme, _, credentials = authorization.partition(" ")
        given = credentials.strip().encode() if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic":
            with contextlib.suppress(ValueError):
                given = base64.b64decode(credentials).partition(b":")[2]
        return hmac.compare_digest(given, self.token.encode())


def _address(text: str | None) -> Address | None:
    try:
        return ipaddress.ip_address((text or "").strip("[]"))
    except ValueError:
        return None


def _allowed_name(name: str) -> str:
    if address := _address(name):
        return str(address)
    if not re.fullmatch(_NAME, name.lower()):
        raise UsageError(
            f"--allow-host {name!r} is not a host name",
            "Give the name alone, with no scheme, port or wildcard.",
        )
    return name.lower().rstrip(".")
