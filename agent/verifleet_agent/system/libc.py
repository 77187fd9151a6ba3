"""The C library's calls that Python does not wrap."""

from __future__ import annotations

import os
from typing import Any


def libc(function: str, *arguments: Any) -> int:
    """It keeps the interpreter's lock, so the call may be a clone."""
    import ctypes

    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = getattr(ctypes.PyDLL(None, use_errno=True), function)(*words)
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
