"""A run as one HTML file that needs nothing else."""

import base64
import gzip
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from verifleet.results.matrix import Row
from verifleet.web.panels import HISTORY, Panels
from verifleet.web.views import RunViews

# So that the file of a large run stays quick to write and to open. The grid always has every cell.
_MOST_PANELS = 40_000
_PANELS_A_ROW = 60  # a row's own panel and its queries cost as much as so many cells
_MOST_HISTORY = 60_000  # attempts in all


def html_pieces(views: RunViews) -> Iterator[str]:
    return views.file(_blocks(views))


def _blocks(views: RunViews) -> Iterator[tuple[str, str]]:
    """One is compressed while the next is drawn."""
    packing: deque[Future[tuple[str, str]]] = deque()
    with ThreadPoolExecutor(1) as packer:
        for name, panels in _panels(views):
            packing.append(packer.submit(_packed, name, _joined(panels)))
            if len(packing) > 1:
                yield packing.popleft().result()
    yield packing.pop().result()


def _panels(views: RunViews) -> Iterator[tuple[str, Iterable[tuple[str, str]]]]:
    panels = Panels(views, served=False)
    detailed = dict(_detailed(views))
    cells = sum(len(row.cells) for row in detailed.values())
    depth = max(2, min(HISTORY, _MOST_HISTORY // max(1, cells)))
    for index, row in detailed.items():
        yield str(index), panels.of_row(row, depth)
    yield "hosts", ((visit.host, panels.host(visit)) for visit in views.matrix.visits)


def _detailed(views: RunViews) -> Iterator[tuple[int, Row]]:
    """The rows that there is room for, with their places: first those with news, then whole verifiers."""
    news, room = views.overview.with_news, _MOST_PANELS
    rows = sorted(
        enumerate(views.overview.rows), key=lambda at: (at[1].verifier not in news, at[1].suite is not None)
    )
    for index, row in rows:
        room -= len(row.cells) + _PANELS_A_ROW
        if room < 0:
            return
        yield index, row


def _joined(panels: Iterable[tuple[str, str]]) -> bytes:
    """Names and panels in turn, parted by NUL."""
    texts = (text.encode(errors="replace") for name_and_html in panels for text in name_and_html)
    return b"\0".join(text.replace(b"\0", "\ufffd".encode()) for text in texts)


def _packed(name: str, joined: bytes) -> tuple[str, str]:
    """Panels compress well. The page unpacks a block when it needs one."""
    return name, base64.b64encode(gzip.compress(joined, 4, mtime=0)).decode()
