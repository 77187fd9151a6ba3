"""Text and JSON in pieces, for documents that are too large to hold."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

_AT_ONCE = 500


def json_pieces(
    document: Mapping[str, object], encode: Callable[[object], str] = json.dumps, gap: str = "\n"
) -> Iterator[str]:
    """A value that is an iterator becomes an array. `gap` comes before each key and each of its items."""
    yield "{"
    for number, (key, value) in enumerate(document.items()):
        yield f"{',' * bool(number)}{gap}{encode(key)}: "
        if isinstance(value, Iterator):
            yield "["
            yield from joined((gap + encode(item) for item in value), ",")
            yield "]"
        else:
            yield encode(value)
    yield f"{gap}}}\n"


def joined(texts: Iterable[str], between: str) -> Iterator[str]:
    """As `between.join`, a few hundred at a time."""
    for number, some in enumerate(batches(texts)):
        yield between * bool(number) + between.join(some)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while some := list(islice(rest, _AT_ONCE)):
        yield some


def lines(texts: Iterable[str]) -> Iterator[str]:
    return joined((f"{text}\n" for text in texts), "")
