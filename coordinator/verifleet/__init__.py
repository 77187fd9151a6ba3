"""The coordinator: sends verifiers to hosts and keeps what they measure."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verifleet.api.fleet import Fleet

__all__ = ["Fleet"]


def __getattr__(name: str) -> object:
    """Imported when it is asked for, so that a command or a packed verifier loads only what it needs."""
    if name != "Fleet":
        raise AttributeError(f"module 'verifleet' has no attribute {name!r}")
    from verifleet.api.fleet import Fleet

    return Fleet
