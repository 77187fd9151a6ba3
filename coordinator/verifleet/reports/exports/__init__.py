"""A run in the formats that other tools read. In none of them does an unmeasured cell read as a pass."""

import importlib
from collections.abc import Iterator

from verifleet.reports.exports.sheet import Sheet

# Each has a module here with a function `pieces`.
SUFFIXES = {
    "json": ".json",
    "markdown": ".md",
    "csv": ".csv",
    "junit": ".xml",
    "ktap": ".ktap",
    "kcidb": ".kcidb.json",
}
FORMATS = (*SUFFIXES, "html")

__all__ = ["FORMATS", "SUFFIXES", "Sheet", "pieces"]


def pieces(format: str, sheet: Sheet) -> Iterator[str]:
    """Together they may not fit in memory."""
    text: Iterator[str] = importlib.import_module(f"{__name__}.{format}").pieces(sheet)
    return text
