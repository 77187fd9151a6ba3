"""Lines for a terminal. Whatever is put on a page stays text: no markup, no escape sequences."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from verifleet.results.text import plain
from verifleet_agent.contract.verdicts import Verdict

STYLES = {
    Verdict.PASS: "green",
    Verdict.FAIL: "bold red",
    Verdict.BLOCKED: "yellow",
    Verdict.ERROR: "bold magenta",
    Verdict.UNREACHABLE: "bold cyan",
}

MOST_LINES = 300

# Plain text, or text with a Rich style.
Span = str | tuple[str, str]


def verdict_span(verdict: Verdict) -> Span:
    return verdict.value, STYLES[verdict]


class Page:
    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console(highlight=False)
        self.width = self._console.width

    def line(self, *spans: Span, indent: int = 0, hang: int = 0) -> None:
        """Wraps at spaces; further lines are indented by `hang` more."""
        text = _text(spans)
        if text.cell_len + indent <= self.width:
            self._print(" " * indent, text)
            return
        wrapped = text.wrap(self._console, max(self.width - indent - hang, 20), overflow="fold")
        for number, part in enumerate(wrapped):
            self._print(" " * (indent + (hang if number else 0)), part)

    def verbatim(self, *spans: Span, indent: int = 0) -> None:
        """Never wrapped, so that a command can be copied and a grid keeps its shape."""
        self._print(" " * indent, _text(spans))

    def heading(self, *spans: Span) -> None:
        self.line()
        self.line(*((span, "bold") if isinstance(span, str) else span for span in spans))

    def section(self, title: str, lines: Sequence[str]) -> None:
        """Nothing, if there are no lines."""
        if lines:
            self.heading(title)
        for line in lines[:MOST_LINES]:
            self.line(line, indent=2, hang=2)
        if lines[MOST_LINES:]:
            self.line(f"and {len(lines) - MOST_LINES} more; --json has them all", indent=2)

    def advice(self, remedy: str, indent: int) -> None:
        """A remedy. One that ends in a shell command keeps the command on a line of its own."""
        words, _, command = remedy.partition("\n")
        self.line(("Remedy: ", "bold"), words, indent=indent, hang=2)
        if command:
            self.verbatim(command, indent=indent + 4)

    def table(self, rows: Iterable[Sequence[Span]], indent: int = 0) -> None:
        """Aligned columns."""
        texts = [[_text([span]) for span in row] for row in rows]
        widths = [max(text.cell_len for text in column) for column in zip(*texts, strict=True)]
        for row in texts:
            for text, width in zip(row, widths, strict=True):
                text.pad_right(width - text.cell_len)
            self._print(" " * indent, Text("  ").join(row))

    def _print(self, margin: str, text: Text) -> None:
        line = Text(margin) + text
        line.rstrip()
        if self._console.is_terminal:
            self._console.print(line, soft_wrap=True)
        else:
            self._console.file.write(line.plain + "\n")


def width_of(text: str) -> int:
    return cell_len(plain(text))


def _text(spans: Iterable[Span]) -> Text:
    return Text.assemble(*(plain(s) if isinstance(s, str) else (plain(s[0]), s[1]) for s in spans))
