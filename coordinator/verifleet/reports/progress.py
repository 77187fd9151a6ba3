"""Live progress of a run, on standard error."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from verifleet import background
from verifleet.reports import words
from verifleet.results.progress import Progress
from verifleet_agent.contract.verdicts import Verdict


class _Bar(Progress):
    def __init__(self, total: int, update: Callable[[int, int, str], None]) -> None:
        self._total = total
        self._update = update
        self._counts: Counter[Verdict | None] = Counter()
        self._sending: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def settled(self, host: str, verdicts: Sequence[Verdict | None]) -> None:
        with self._lock:
            self._counts.update(verdicts)
            self._sending.pop(host, None)
            self._show()

    def sending(self, host: str, sent: int, size: int) -> None:
        with self._lock:
            self._sending[host] = sent, size
            self._show()

    def _show(self) -> None:
        counts = self._counts
        said = [f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]]
        if self._sending:
            sent, size = map(sum, zip(*self._sending.values(), strict=True))
            said.append(f"sent {words.size(sent)} of {words.size(size)}")
        self._update(self._total - counts[None], counts.total() - counts[None], ", ".join(said))


@contextmanager
def plain_progress(total: int, seconds: float = 60) -> Iterator[Progress]:
    """A line every so often, even if nothing has changed: a CI may end a job that is silent."""
    started, over = time.monotonic(), threading.Event()
    latest = total, 0, ""

    def update(total: int, done: int, text: str) -> None:
        nonlocal latest
        latest = total, done, text

    def tell() -> None:
        while not over.wait(seconds):
            total, done, text = latest
            minutes, rest = divmod(round(time.monotonic() - started), 60)
            line = f"verifleet: {done} of {words.count(total, 'cell')} after {minutes}:{rest:02}"
            print(f"{line}: {text}" if text else line, file=sys.stderr, flush=True)

    background.start(tell)
    try:
        yield _Bar(total, update)
    finally:
        over.set()


@contextmanager
def live_progress(total: int) -> Iterator[Progress]:
    """A bar on a terminal, and plain lines elsewhere."""
    if not sys.stderr.isatty():
        with plain_progress(total) as lines:
            yield lines
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(20),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("connecting", total=total)
        yield _Bar(
            total, lambda total, done, text: bar.update(task, total=total, completed=done, description=text)
        )
